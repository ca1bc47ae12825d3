package engine

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"anneal/internal/source"
	"anneal/internal/state"
	"anneal/internal/template"
	"anneal/internal/value"
)

// Revision is one entry of a stack's history. It marshals with secrets masked.
type Revision struct {
	Number    int       `json:"number"`
	Time      time.Time `json:"time"`
	Current   bool      `json:"current"`   // it was the last one tried
	LastGood  bool      `json:"last_good"` // it was the last one applied in full
	Automatic bool      `json:"automatic"` // a signal made it

	// SameAs is an earlier revision that this one went back to, but for sizes and the public URL.
	SameAs int `json:"same_as,omitempty"`

	Edits []Edit `json:"changes"` // since the revision listed before it
}

// Subject is the kind of thing that an Edit is about.
type Subject string

// The subjects, in the order in which they are listed.
const (
	OfTemplate     Subject = "template"
	OfEnvironments Subject = "environments"
	OfFile         Subject = "file"
	OfResource     Subject = "resource" // of the top template
	OfParameter    Subject = "parameter"
	OfFeed         Subject = "feed"
	OfFrom         Subject = "from"
	OfTag          Subject = "tag"
	OfPublicURL    Subject = "public_url"
	OfSize         Subject = "size"
	OfRemovals     Subject = "removed_members"
)

var subjects = []Subject{OfTemplate, OfEnvironments, OfFile, OfResource, OfParameter, OfFeed, OfFrom, OfTag, OfPublicURL, OfSize, OfRemovals}

// Edit is one difference between two definitions. Files and resources have no values, since any text may hold a password.
type Edit struct {
	Subject Subject      `json:"subject"`
	Name    string       `json:"name,omitempty"`
	Action  state.Action `json:"action"` // create, update or delete
	Before  value.Value  `json:"before"`
	After   value.Value  `json:"after"`
}

// History lists a stack's revisions, oldest first. It needs no cloud. Without the state's key they have no Edits.
func (e *Engine) History(ctx context.Context, stack *state.Stack) ([]Revision, error) {
	stored, err := e.Store.Revisions(ctx, stack)
	if err != nil {
		return nil, err
	}
	history := make([]Revision, len(stored))
	for i, r := range stored {
		history[i] = Revision{
			Number: r.Number, Time: r.CreatedAt, Automatic: r.Automatic, Edits: []Edit{},
			Current: r.Number == stack.Revision, LastGood: r.Number == stack.GoodRevision,
		}
	}
	if e.Store.RequireKey() != nil {
		return history, nil //nolint:nilerr // the list is still of use
	}
	groups, err := e.groupNames(ctx, stack)
	if err != nil {
		return nil, err
	}
	digests := make([]digest, len(history))
	for i, r := range history {
		definition, _, err := e.definition(ctx, stack, r.Number)
		if err != nil {
			return nil, err
		}
		digests[i] = e.digest(definition)
		digests[i].addScales(definition, groups)
	}
	shareSecrecy(digests)
	for i, d := range digests {
		if i == 0 {
			history[i].Edits = append(history[i].Edits, d.editsSince(nil, OfTemplate)...)
			continue
		}
		history[i].Edits = append(history[i].Edits, d.editsSince(digests[i-1], subjects...)...)
		if first := slices.IndexFunc(digests[:i], d.revertsTo); first >= 0 && !d.revertsTo(digests[i-1]) {
			history[i].SameAs = history[first].Number
		}
	}
	return history, nil
}

// groupNames maps the ids of the stack's groups to their addresses.
func (e *Engine) groupNames(ctx context.Context, stack *state.Stack) (map[string]string, error) {
	objects, err := e.Store.Objects(ctx, stack)
	names := map[string]string{}
	for _, o := range objects {
		if o.Form == state.Group {
			names[o.ID] = string(o.Address)
		}
	}
	return names, err
}

// digest is a definition as the things that can differ, by subject and name.
type digest map[Subject]map[string]value.Value

func newDigest() digest {
	d := digest{}
	for _, subject := range subjects {
		d[subject] = map[string]value.Value{}
	}
	return d
}

func fingerprint(text []byte) value.Value {
	return value.String(fmt.Sprintf("%x", sha256.Sum256(text)))
}

// shownFile drops what a URL may hold of a password or a token.
func shownFile(typed value.Value) value.Value { return value.String(source.Shown(typed.Str())) }

func (e *Engine) digest(definition *template.Definition) digest {
	d := newDigest()
	compiled, _ := e.Compile(definition) // it did when it was stored
	d[OfTemplate][""], d[OfPublicURL][""] = shownFile(value.String(definition.Root)), value.String(definition.PublicURL)
	if len(definition.Environments) > 0 {
		d[OfEnvironments][""] = value.Of(definition.Environments).Transform(shownFile)
	}
	for _, name := range definition.Files.Names() {
		text, _ := definition.Files.Read(name) // it is in memory
		d[OfFile][name] = fingerprint(text)
	}
	for name, text := range definition.Tags {
		d[OfTag][name] = value.String(text)
	}
	for name, feed := range definition.Feeds {
		d[OfFeed][name] = value.String("@" + feed)
	}
	if len(definition.From) > 0 {
		d[OfFrom][""] = value.Of(definition.From)
	}
	for name, text := range definition.Parameters {
		d[OfParameter][name] = value.String(text).AsSecret() // unless the template says otherwise
	}
	if compiled == nil {
		return d
	}
	for _, p := range compiled.Parameters {
		d[OfParameter][p.Name] = settledValue(p, definition)
	}
	for _, r := range compiled.Resources {
		text, _ := json.Marshal([]any{r.Type, r.PropertiesSource.Value()}) // a value always marshals
		d[OfResource][r.Name] = fingerprint(text)
	}
	return d
}

// settledValue is what a parameter came to, wherever that was given.
func settledValue(p *template.Parameter, definition *template.Definition) value.Value {
	v := p.Given
	if fed, ok := definition.Fed[p.Name]; ok {
		v = fedValue(fed)
	} else if v.IsNull() {
		v = p.Default
	}
	if converted, err := p.Convert(v, false); err == nil {
		return converted.SecretIf(p.Hidden || v.HasSecret())
	}
	return v.SecretIf(p.Hidden)
}

func (d digest) addScales(definition *template.Definition, groups map[string]string) {
	for id, scale := range definition.Scales {
		name, exists := groups[id]
		if !exists {
			name = id
		}
		if d[OfSize][name] = value.Int(scale.Size); len(scale.Removed) > 0 {
			d[OfRemovals][name] = value.Of(scale.Removed)
		}
	}
}

// shareSecrecy hides a parameter in every revision if one hides it, and whatever repeats a secret.
func shareSecrecy(digests []digest) {
	hidden := map[string]bool{}
	var secrets []value.Value
	for _, d := range digests {
		for name, v := range d[OfParameter] {
			if v.HasSecret() {
				hidden[name], secrets = true, append(secrets, v)
			}
		}
	}
	for _, d := range digests {
		for name, v := range d[OfParameter] {
			d[OfParameter][name] = value.Taint(v, secrets...).SecretIf(hidden[name])
		}
		for name, v := range d[OfTag] {
			d[OfTag][name] = value.Taint(v, secrets...)
		}
	}
}

func (d digest) editsSince(earlier digest, about ...Subject) (edits []Edit) {
	for _, subject := range about {
		for _, name := range union(slices.Collect(maps.Keys(earlier[subject])), slices.Collect(maps.Keys(d[subject]))) {
			before, was := earlier[subject][name]
			after, is := d[subject][name]
			edit := Edit{Subject: subject, Name: name, Action: state.Update}
			switch {
			case !was:
				edit.Action = state.Create
			case !is:
				edit.Action = state.Delete
			case value.Equal(before, after):
				continue
			}
			if subject != OfFile && subject != OfResource {
				edit.Before, edit.After = before, after
			}
			edits = append(edits, edit)
		}
	}
	return edits
}

// revertsTo reports whether two digests agree in all that Revert brings back.
func (d digest) revertsTo(other digest) bool {
	for _, subject := range []Subject{OfTemplate, OfEnvironments, OfParameter, OfFile, OfFeed, OfFrom, OfTag} {
		if !maps.EqualFunc(d[subject], other[subject], value.Equal) {
			return false
		}
	}
	return true
}

// Revert returns the definition that takes a stack back to a revision, for a Request's Define.
// It is what giving that revision's files and parameters again would be: feeds are read afresh,
// and the public URL and the sizes set by scaling stay as stored. unreverted lists how those sizes differ.
func (e *Engine) Revert(ctx context.Context, name string, number int, stored *template.Definition) (_ *template.Definition, unreverted []Edit, _ error) {
	stack, err := e.Store.Stack(ctx, e.Scope, name)
	if err != nil {
		return nil, nil, err
	} else if stack == nil || stored == nil {
		return nil, nil, ErrNoSuchStack
	}
	if err := e.checkRevision(ctx, stack, number); err != nil {
		return nil, nil, err
	}
	wanted, _, err := e.definition(ctx, stack, number)
	if err != nil {
		return nil, nil, err
	}
	groups, err := e.groupNames(ctx, stack)
	if err != nil {
		return nil, nil, err
	}
	then, now := newDigest(), newDigest()
	then.addScales(wanted, groups)
	now.addScales(stored, groups)
	unreverted = slices.DeleteFunc(now.editsSince(then, OfSize), func(edit Edit) bool {
		return !slices.Contains(slices.Collect(maps.Values(groups)), edit.Name)
	})

	wanted.PublicURL = stored.PublicURL
	for parameter, old := range wanted.Fed { // if its feeder has gone, the last value is the one to keep
		if last := stored.Fed[parameter]; last.Stack == old.Stack && last.Feed == old.Feed {
			wanted.Fed[parameter] = last
		}
	}
	return wanted, unreverted, nil
}

func (e *Engine) checkRevision(ctx context.Context, stack *state.Stack, number int) error {
	revisions, err := e.Store.Revisions(ctx, stack)
	if err != nil || slices.ContainsFunc(revisions, func(r state.Revision) bool { return r.Number == number }) {
		return err
	}
	var newestFirst []string
	for _, r := range slices.Backward(revisions) {
		newestFirst = append(newestFirst, strconv.Itoa(r.Number))
	}
	why := ""
	if len(revisions) > 0 && number > 0 && number < revisions[len(revisions)-1].Number {
		why = " any more, since a signal made it"
	}
	return fmt.Errorf("stack %s has no revision %d%s; it has %s", stack.Name, number, why, enumerate(newestFirst))
}
