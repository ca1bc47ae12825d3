package state

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"anneal/internal/value"
)

// The version rises with any change that an earlier anneal would misread or drop.
const (
	exportFormat  = "anneal-state"
	exportVersion = 1
)

// Marshal returns the export's file.
func (e *Export) Marshal() ([]byte, error) {
	text, err := json.Marshal(e.content)
	if err != nil {
		return nil, err
	}
	document, err := value.ParseJSON(text)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = json.Indent(&file, compact(document.With("checksum", value.String(checksumOf(document)))), "", "  ")
	return append(file.Bytes(), '\n'), err
}

// checksumOf covers what a document says, in its order, and not how it is spaced or escaped.
func checksumOf(document value.Value) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(compact(document.Without("checksum"))))
}

func compact(document value.Value) []byte {
	text, _ := document.MarshalJSON() // a value always marshals
	return text
}

// LooksLikeExport reports whether the first bytes of a file are those that Marshal writes.
func LooksLikeExport(start []byte) bool {
	return bytes.Contains(start, []byte(`"format": "`+exportFormat+`"`))
}

func damagedExport(format string, args ...any) error {
	return fmt.Errorf("the export is damaged: %w; export the state again, or use another copy", fmt.Errorf(format, args...))
}

var errNoExport = errors.New("it is not an export of anneal's state; make one with `anneal state export`")

// ParseExport reads an export's file, and refuses one that is newer than this anneal, damaged or edited.
func ParseExport(file []byte) (*Export, error) {
	document, err := parseDocument(file)
	if err != nil {
		return nil, err
	}
	switch version := document.Get("version").Int(); {
	case document.Get("format").Str() != exportFormat:
		return nil, errNoExport
	case version > exportVersion:
		return nil, fmt.Errorf("a newer anneal wrote it (version %d; this one reads up to %d); upgrade anneal", version, exportVersion)
	case version < 1:
		return nil, damagedExport("it has no version")
	case document.Get("checksum").Str() != checksumOf(document):
		return nil, damagedExport("it does not match its checksum, so it was altered or edited, if only by sorting its keys")
	}
	var e Export
	decoder := json.NewDecoder(bytes.NewReader(compact(document)))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&e.content); err == nil {
		err = e.content.validate()
	}
	if err != nil {
		return nil, damagedExport("%w", err)
	}
	return &e, nil
}

func parseDocument(file []byte) (value.Value, error) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), file)
	switch {
	case bytes.HasPrefix(file, []byte("SQLite format")):
		return value.Null, errors.New("it is a SQLite file, not an export; make one from it with `anneal state export --state FILE`")
	case len(bytes.TrimSpace(file)) == 0:
		return value.Null, damagedExport("it is empty")
	case !bytes.Contains(text, []byte(exportFormat)):
		return value.Null, errNoExport
	case err != nil:
		return value.Null, damagedExport("line %d is not UTF-8", lastLine(text))
	}
	document, err := value.ParseJSON(text)
	syntax, broken := errors.AsType[*json.SyntaxError](err)
	switch {
	case !broken:
		return document, err
	case strings.Contains(syntax.Error(), "unexpected end"):
		return value.Null, damagedExport("it is cut short, after %d bytes", len(file))
	default:
		return value.Null, damagedExport("line %d is not JSON: %w", lastLine(text[:syntax.Offset-1]), err)
	}
}

func lastLine(text []byte) int { return 1 + bytes.Count(text, []byte("\n")) }

// validate finds what no state that anneal wrote would hold.
func (c *exportContent) validate() error {
	ids, names := map[string]bool{}, map[lockKey]bool{}
	for _, k := range c.Stacks {
		name := keyOf(k.scope(), k.Name)
		if ids[k.ID] || names[name] {
			return fmt.Errorf("stack %s is there twice", k.Name)
		}
		ids[k.ID], names[name] = true, true
		if err := k.validate(); err != nil {
			return fmt.Errorf("stack %s: %w", k.Name, err)
		}
	}
	if c.KeyProof == nil && len(c.Stacks)+len(c.Documents) > 0 {
		return errors.New("the proof of its key is missing")
	}
	return nil
}

func (k *exportedStack) validate() error {
	if k.ID == "" || k.Name == "" || k.Provider == "" {
		return errors.New("it lacks an id, a name or a provider")
	}
	for _, number := range []int{k.Revision, k.GoodRevision} {
		if number != 0 && !slices.ContainsFunc(k.Revisions, func(r revisionRow) bool { return r.Number == number }) {
			return fmt.Errorf("its revision %d is missing", number)
		}
	}
	err := errors.Join(k.Imports.decode(new([]string)), k.FedBy.decode(new([]string)), k.Settings.decode(new(Settings)))
	for _, values := range []embeddedJSON{k.Parameters, k.Outputs, k.Exports} {
		err = errors.Join(err, values.decode(new(json.RawMessage)))
	}
	for _, at := range k.Statuses {
		err = errors.Join(err, at.Needs.decode(new([]string)))
	}
	for _, op := range k.Operations {
		err = errors.Join(err, op.Request.decode(new(Operation)))
	}
	if err != nil {
		return err
	}
	var last int64
	for _, o := range k.Objects {
		if err := o.validate(last, k.NextObject); err != nil {
			return fmt.Errorf("%s: %w", o.Address, err)
		}
		last = o.Key
	}
	return nil
}

// validate is given the keys between which the object's must lie. What it depends
// on may have been removed since, but cannot have a key that was never given out.
func (o *objectRow) validate(after, before int64) error {
	var dependencies []int64
	switch err := errors.Join(o.DependsOn.decode(&dependencies), o.Unsettled.decode(new([]string)), o.Body.decode(new(json.RawMessage))); {
	case err != nil:
		return err
	case o.Key <= after || o.Key >= before:
		return fmt.Errorf("its key %d is out of sequence", o.Key)
	case !slices.Contains([]Form{Plain, Nested, Group}, o.Form):
		return fmt.Errorf("%q is no form", o.Form)
	case !slices.Contains([]Phase{Creating, Ready, Deleting, Lost}, o.Phase):
		return fmt.Errorf("%q is no phase", o.Phase)
	case slices.ContainsFunc(dependencies, func(key int64) bool { return key >= before }):
		return errors.New("it depends on an object that the stack never had")
	default:
		return nil
	}
}
