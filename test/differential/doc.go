// Package differential holds anneal against Heat, over a corpus of templates.
//
// TestBuildsWhatHeatBuilds builds each template with both on the lab, and
// compares what the cloud then lists. TestValidatesWhatHeatValidates asks only
// whether anneal accepts it.
//
//	go test -tags differential -v -timeout 3h ./test/differential -corpus DIR [-cache DIR]
//
// The corpus has an INDEX.tsv, whose columns include path, environment (files
// joined by commas, or "-") and all_builtin ("yes" or "no").
package differential
