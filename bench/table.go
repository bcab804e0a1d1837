package main

import "fmt"

type row struct {
	work, slipway, peer, ratio, target string
	met                                bool
	floor                              string
}

func timesAsFast(work string, ours float64, peer string, theirs, target float64) row {
	return row{work: work, slipway: seconds(ours), peer: peer + " " + seconds(theirs),
		ratio: fmt.Sprintf("%.1f times as fast", theirs/ours), target: fmt.Sprintf("at least %g", target), met: theirs/ours >= target}
}

func timesAsLong(work string, ours float64, peer string, theirs, target float64) row {
	return row{work: work, slipway: seconds(ours), peer: peer + " " + seconds(theirs),
		ratio: fmt.Sprintf("%.2f times as long", ours/theirs), target: fmt.Sprintf("at most %g", target), met: ours/theirs <= target}
}

func withoutGrowth(work, ours, peer string, growth float64) row {
	return row{work: work, slipway: ours, peer: peer, ratio: fmt.Sprintf("%.2f times as much", growth),
		target: "no growth (at most 1.1)", met: growth <= 1.1}
}

func (b *bench) resident(work string, megabytes, limit float64) row {
	return row{work: work, slipway: fmt.Sprintf("%.0f MB resident", megabytes), target: fmt.Sprintf("under %g MB", limit),
		met: megabytes < limit}.above(megabytes, b.ownMemory)
}

func withoutTarget(r row) row {
	r.target = ""
	return r
}

// above says how far Slipway is from the least that the work could take.
func (r row) above(ours float64, least floor) row {
	r.floor = fmt.Sprintf("%.1f × %s", ours/least.amount, least.name)
	return r
}

func seconds(value float64) string {
	if value < 1 {
		return fmt.Sprintf("%.0f ms", value*1000)
	}
	return fmt.Sprintf("%.2f s", value)
}

func printTable(rows []row) {
	fmt.Println("| Work | Slipway | Peer | Ratio | Target | Met | Floor |\n|---|---|---|---|---|---|---|")
	for _, r := range rows {
		met := map[bool]string{true: "yes", false: "no"}[r.met]
		if r.target == "" {
			met = ""
		}
		fmt.Printf("| %s | %s | %s | %s | %s | %s | %s |\n", r.work, r.slipway, r.peer, r.ratio, r.target, met, r.floor)
	}
}
