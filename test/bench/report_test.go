//go:build linux

package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheReportJudgesMediansOfWhatWasRun(t *testing.T) {
	var r results
	for at, times := range map[row][]float64{
		{fleet.title, create, floor}:     {90, 70},
		{fleet.title, create, anneal}:    {300, 96, 50},
		{fleet.title, unchanged, heat}:   {36},
		{fleet.title, unchanged, anneal}: {0.9},
		{fleet.title, remove, anneal}:    {40},
	} {
		for _, took := range times {
			r.add(at, sample{seconds: took, requests: 7, mebibytes: 50})
		}
	}
	var out strings.Builder
	r.report(&out)
	const want = `| Work | Step | Tool | Seconds | Range | Requests | Peak MiB |
| --- | --- | --- | --: | --: | --: | --: |
| fleet 30 | create | floor | 80.0 | 70.0–90.0 | 7 | 50 |
| fleet 30 | create | anneal | 96.0 | 50.0–300 | 7 | 50 |
| fleet 30 | unchanged | Heat | 36.0 | 36.0–36.0 | 7 | 50 |
| fleet 30 | unchanged | anneal | 0.90 | 0.90–0.90 | 7 | 50 |
| fleet 30 | delete | anneal | 40.0 | 40.0–40.0 | 7 | 50 |

| Of the medians | Figure | Target | Met |
| --- | --: | --- | --- |
| fleet 30, create: anneal ÷ floor | 1.20 | at most 1.1 | no |
| fleet 30, unchanged: Heat ÷ anneal | 40.0 | at least 20 | yes |
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
