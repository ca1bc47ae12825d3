package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"anneal/internal/resource"
	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// DriftReport says how the cloud departs from a stored stack. It marshals with secrets masked.
type DriftReport struct {
	Stack     string             `json:"stack"`
	Findings  []Finding          `json:"findings"` // in the order of their addresses
	Checked   int                `json:"checked"`  // how many objects were looked for
	Unchecked []Unchecked        `json:"unchecked,omitempty"`
	Warnings  source.Diagnostics `json:"warnings,omitempty"`
}

// Finding is one way in which an object is not as its last run left it.
type Finding struct {
	Address resource.Address `json:"address"`
	Type    string           `json:"type"`
	ID      string           `json:"id,omitempty"`
	Kind    FindingKind      `json:"kind"`
	Message string           `json:"message"`

	// Of a change: the property, the keys that lead to the part of it that differs, and that part.
	Property    string      `json:"property,omitempty"`
	Path        []string    `json:"path,omitempty"`
	Expected    value.Value `json:"expected"`
	Found       value.Value `json:"found"`
	Irreparable string      `json:"irreparable,omitempty"` // why a repair leaves it
}

// FindingKind sorts findings.
type FindingKind string

// The kinds of finding.
const (
	Deleted    FindingKind = "deleted"
	Changed    FindingKind = "changed"
	Unfinished FindingKind = "unfinished" // a run has left it part-way, so there is nothing to hold it against
)

// Unchecked is what was not compared in the objects of a type.
type Unchecked struct {
	Type       string   `json:"type"`
	Properties []string `json:"properties,omitempty"` // with none, all that is known is that they exist
}

// Drift holds a stack's objects against the cloud. It writes nothing and takes no lock.
func (e *Engine) Drift(ctx context.Context, request Request) (*DriftReport, error) {
	if err := e.Store.RequireKey(); err != nil {
		return nil, err
	}
	r, err := e.load(ctx, request)
	if err != nil {
		return nil, err
	} else if r.stack.Revision == 0 {
		return nil, ErrNoSuchStack
	}
	ctx, cancel := r.withTimeout(ctx)
	defer cancel()
	records := r.ledger.collect("", func(rec *record) bool {
		_, inCloud := rec.typ.(resource.Driver)
		return inCloud && rec.Phase != state.Lost
	})
	if err = r.observe(ctx, records); err == nil {
		err = r.audit(ctx)
	}
	if err != nil {
		return nil, stopped(ctx, err)
	}

	slices.SortStableFunc(records, func(a, b *record) int { return a.Address.Compare(b.Address) })
	report := &DriftReport{Stack: r.stack.Name, Findings: []Finding{}, Checked: len(records), Unchecked: unchecked(records)}
	if r.stack.Outcome != state.Complete {
		report.Warnings = append(report.Warnings, source.Warnf(source.Pos{}, "the last run of %s has not completed, so a difference may be its doing", r.stack.Name))
	}
	for _, rec := range records {
		for _, finding := range rec.findings() {
			finding.Address, finding.Type, finding.ID = rec.Address, rec.Type, rec.ID
			report.Findings = append(report.Findings, finding)
		}
		if rec.seen.Broken != "" {
			report.Warnings = append(report.Warnings, source.Warnf(source.Pos{}, "%s (%s) has failed in the cloud: %s", rec.Address, rec.ID, rec.seen.Broken))
		}
	}
	return report, nil
}

func (rec *record) findings() (findings []Finding) {
	switch {
	case rec.Phase != state.Ready:
		return []Finding{{Kind: Unfinished, Message: "a run has begun to make or delete it, and has not finished"}}
	case rec.gone && rec.OnDelete == template.External:
		return []Finding{{Kind: Deleted, Message: "it was deleted outside anneal", Irreparable: "the stack only reads it; give another external_id"}}
	case rec.gone || rec.seen.Leaving:
		return []Finding{{Kind: Deleted, Message: "it was deleted outside anneal"}}
	}
	for _, property := range rec.Unsettled {
		findings = append(findings, Finding{Kind: Unfinished, Property: property, Message: "a run has begun to change " + property + ", and has not finished"})
	}
	for _, drift := range rec.drifts {
		if !slices.Contains(rec.Unsettled, drift.Property) {
			whole := Finding{Kind: Changed, Property: drift.Property, Expected: drift.Wanted, Found: drift.Found, Irreparable: drift.Irreparable}
			parts := whole.narrow(drift.Property)
			if written := rec.Properties.Get(drift.Property); written.Str() != "" && rec.looksUp(drift.Property) && !value.Equal(written, drift.Wanted) {
				parts[0].Message += fmt.Sprintf(" (%s)", written)
			}
			findings = append(findings, parts...)
		}
	}
	for _, property := range rec.seen.Lacking {
		if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Property == property }) {
			findings = append(findings, Finding{Kind: Changed, Property: property, Message: "a part of " + property + " was deleted"})
		}
	}
	return findings
}

// looksUp reports whether the property is a name that the object's inputs hold as an id.
func (rec *record) looksUp(property string) bool {
	declared := rec.typ.Schema().Property(property)
	return declared != nil && declared.Lookup != ""
}

// narrow splits a change into one for each key or item that differs. place is its name for people.
func (f Finding) narrow(place string) (parts []Finding) {
	part := func(expected, found value.Value, message string) Finding {
		narrowed := f
		narrowed.Expected, narrowed.Found, narrowed.Message = expected, found, message
		return narrowed
	}
	switch {
	case f.isBetween(value.KindMap):
		for _, key := range union(f.Expected.Keys(), f.Found.Keys()) {
			if inner := part(f.Expected.Get(key), f.Found.Get(key), ""); !value.Equal(inner.Expected, inner.Found) {
				inner.Path = append(slices.Clip(f.Path), key)
				parts = append(parts, inner.narrow(place+"."+key)...)
			}
		}
	case f.isBetween(value.KindList):
		for _, item := range lacking(f.Found, f.Expected) {
			parts = append(parts, part(item, value.Null, fmt.Sprintf("%s lacks %s", place, item)))
		}
		for _, item := range lacking(f.Expected, f.Found) {
			parts = append(parts, part(value.Null, item, fmt.Sprintf("%s has gained %s", place, item)))
		}
	}
	if parts == nil {
		f.Message = fmt.Sprintf("%s is %s, and should be %s", place, spelled(f.Found), spelled(f.Expected))
		return []Finding{f}
	}
	return parts
}

// isBetween reports whether both sides are open to view, and of the kind or unset.
func (f Finding) isBetween(kind value.Kind) bool {
	fits := func(v value.Value) bool { return !v.IsSecret() && (v.Kind() == kind || v.IsNull()) }
	return fits(f.Expected) && fits(f.Found)
}

// lacking returns the items of other that the list does not have.
func lacking(list, other value.Value) []value.Value {
	items := other.Items()
	for _, item := range list.Items() {
		if i := slices.IndexFunc(items, equalTo(item)); i >= 0 {
			items = slices.Delete(items, i, i+1)
		}
	}
	return items
}

func spelled(v value.Value) string {
	if v.IsNull() {
		return "unset"
	}
	return v.String()
}

// unchecked lists, by type, what the records were given and no audit has compared.
func unchecked(records []*record) (list []Unchecked) {
	byType := map[string][]string{}
	for _, rec := range records {
		if !rec.isWhole() {
			continue
		}
		name := rec.typ.Schema().Name
		if _, audited := rec.typ.(resource.Auditor); !audited {
			byType[name] = nil
		} else if partial, ok := rec.typ.(resource.PartialAuditor); ok {
			for _, property := range partial.Unaudited() {
				if !rec.Properties.Get(property).IsZero() {
					byType[name] = union(byType[name], []string{property})
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byType)) {
		list = append(list, Unchecked{name, byType[name]})
	}
	return list
}
