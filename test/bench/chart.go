//go:build linux

package main

import (
	"bytes"
	"fmt"
	"slices"
)

// The chart's measures, in pixels.
const (
	chartWidth = 640
	labelWidth = 90
	longestBar = 470
	lineHeight = 22
)

// chart draws a panel of bars for each step that several tools took. Each panel has its own scale.
func (r results) chart() []byte {
	var body bytes.Buffer
	y := 0
	for _, w := range workloads {
		for _, step := range w.timed {
			rows := slices.DeleteFunc(r.rows(w, step), func(at row) bool { return at.tool == serve })
			if len(rows) < 2 {
				continue
			}
			y += lineHeight * 3 / 2
			fmt.Fprintf(&body, `<text x="12" y="%d" font-weight="bold">%s, %s</text>`+"\n", y, w.title, step)
			var slowest float64
			for _, at := range rows {
				slowest = max(slowest, r.median(at, seconds))
			}
			for _, at := range rows {
				y += lineHeight
				drawBar(&body, y, at.tool, r.median(at, seconds), slowest)
			}
		}
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#222" role="img">
<title>Median seconds; shorter is better</title>
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, chartWidth, y+lineHeight, &body)
}

func drawBar(out *bytes.Buffer, y int, tool string, time, slowest float64) {
	length, colour := max(time/slowest*longestBar, 1), "#a8b0b8"
	if tool == anneal {
		colour = "#d9480f"
	}
	fmt.Fprintf(out, `<text x="%d" y="%d" text-anchor="end">%s</text><rect x="%d" y="%d" width="%.0f" height="15" fill="%s"/><text x="%.0f" y="%d">%s s</text>`+"\n",
		labelWidth-8, y, tool, labelWidth, y-12, length, colour, labelWidth+length+6, y, rounded(time))
}
