package main

import (
	"fmt"
	"html"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// The work, the peer without its time, and the ratio of a row that compares speeds.
var comparison = regexp.MustCompile(`(?m)^\| ([^|]+) \|[^|]+\| ([^|]+) [\d.]+ m?s \| ([\d.]+) times as fast \|`)

// drawChart prints, as SVG, the comparisons of a page that holds this program's table.
func drawChart(page string) error {
	text, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	rows := comparison.FindAllStringSubmatch(strings.ReplaceAll(string(text), "`", ""), -1)
	if len(rows) == 0 {
		return fmt.Errorf("%s has no table of the benchmark's", page)
	}
	const width, left, top, step, decade = 960, 520, 50, 22, 160
	bottom := top + step*len(rows)
	fmt.Printf(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="%d" y="20" font-weight="bold">How many times as fast as the peer (logarithmic)</text>
`, width, bottom+10, left)
	for power := range 3 {
		fmt.Printf(`<path d="M%[1]d %[2]dV%[3]d" stroke="#ccc"/><text x="%[1]d" y="%[4]d" text-anchor="middle" fill="#555">%.0[5]f</text>`+"\n",
			left+power*decade, top-4, bottom, top-8, math.Pow10(power))
	}
	for index, row := range rows {
		ratio, err := strconv.ParseFloat(row[3], 64)
		if err != nil {
			return err
		}
		y, length := top+step*index, max(1, decade*math.Log10(ratio))
		fmt.Printf(`<text x="%d" y="%d" text-anchor="end">%s <tspan fill="#555">beside %s</tspan></text>`,
			left-8, y+13, html.EscapeString(row[1]), html.EscapeString(row[2]))
		fmt.Printf(`<rect x="%d" y="%d" width="%.0f" height="16" fill="#1f6f9f"/><text x="%.0f" y="%d">%s</text>`+"\n",
			left, y, length, left+length+6, y+13, row[3])
	}
	fmt.Println("</svg>")
	return nil
}
