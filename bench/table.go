package main

import "fmt"

type row struct{ work, slipway, peer, ratio, floor string }

func timesAsFast(work string, ours float64, peer string, theirs float64) row {
	return row{work: work, slipway: seconds(ours), peer: peer + " " + seconds(theirs), ratio: fmt.Sprintf("%.1f times as fast", theirs/ours)}
}

// beside compares two contenders, or shows the first alone if the peer did not run.
func (s series) beside(work, ours, theirs, peer string) row {
	if s[theirs] == nil {
		return row{work: work, slipway: seconds(s.median(ours))}
	}
	return timesAsFast(work, s.median(ours), peer, s.median(theirs))
}

func timesAsLong(work string, ours float64, peer string, theirs float64) row {
	return row{work: work, slipway: seconds(ours), peer: peer + " " + seconds(theirs), ratio: fmt.Sprintf("%.2f times as long", ours/theirs)}
}

func timesAsMuch(work, ours, peer string, growth float64) row {
	return row{work: work, slipway: ours, peer: peer, ratio: fmt.Sprintf("%.2f times as much", growth)}
}

func (b *bench) resident(work string, megabytes float64) row {
	return row{work: work, slipway: fmt.Sprintf("%.0f MB resident", megabytes)}.above(megabytes, b.ownMemory)
}

// above says how far Slipway is from the least that the work could take.
func (r row) above(ours float64, least floor) row {
	r.floor = fmt.Sprintf("%.2f × %s", ours/least.amount, least.name)
	return r
}

func seconds(value float64) string {
	if value < 1 {
		return fmt.Sprintf("%.0f ms", value*1000)
	}
	return fmt.Sprintf("%.2f s", value)
}

const tableHeading = "| Work | Slipway | Peer | Ratio | Floor |\n|---|---|---|---|---|"

func (r row) String() string {
	return fmt.Sprintf("| %s | %s | %s | %s | %s |", r.work, r.slipway, r.peer, r.ratio, r.floor)
}
