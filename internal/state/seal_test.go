package state_test

import (
	"os"
	"strings"
	"testing"

	"anneal/internal/state"
	"anneal/internal/value"
)

var secret = value.String("hunter2").AsSecret()

// sealedState returns the path of a closed state with one object for each value.
func sealedState(t *testing.T, values ...value.Value) (string, *state.Stack) {
	t.Helper()
	path := newPath(t)
	store := open(t, state.Config{Path: path})
	stack, journal := begin(t, store, "web")
	for _, v := range values {
		journal.Save(&state.Object{Key: journal.NewKey(), Properties: v})
	}
	check(t, journal.Commit(t.Context()))
	check(t, store.Close())
	return path, stack
}

func TestValuesReadBackWithTheirSecretsInPlace(t *testing.T) {
	values := []value.Value{
		secret, value.Null.AsSecret(), value.Float(1).AsSecret(),
		value.List(value.String("in the clear"), secret),
		value.Null.With("z", value.Null.With("hunter2", value.Int(1)).AsSecret()).With("a", value.Float(2)),
		value.Null.With("$sealed", value.String("a user's own key")),
		value.Null.With("$plain", value.Null.With("$sealed", secret)),
	}
	path, stack := sealedState(t, values...)
	if content := read(t, path); strings.Contains(content, "hunter2") || strings.Contains(content, "the definition") || !strings.Contains(content, "in the clear") {
		t.Error("the file must hold the plain value, and neither the secret nor the definition")
	}
	store := open(t, state.Config{Path: path})
	got := objects(t, store, stack)
	for i, want := range values {
		if v := got[i].Properties; v.String() != want.String() || v.Reveal().String() != want.Reveal().String() {
			t.Errorf("%s reads back as %s", want.Reveal(), v.Reveal())
		}
	}
	if text, err := store.Definition(t.Context(), stack, 1); string(text) != "the definition" {
		t.Errorf("the definition is %q: %v", text, err)
	}
}

func TestWithNoKeySecretsAreUnknownAndCannotBeWritten(t *testing.T) {
	path, stack := sealedState(t, value.List(value.Int(1), secret))
	check(t, os.Remove(path+".key"))
	store := open(t, state.Config{Path: path})
	refused(t, store.RequireKey(), "state.db.key is missing")
	object := objects(t, store, stack)[0]
	if v := object.Properties; v.Index(0).Int() != 1 || !v.Index(1).IsUnknown() || !v.Index(1).IsSecret() {
		t.Errorf("properties = %s", v)
	}

	stack.Action = state.Delete
	journal, err := lock(t, store, "web").Begin(t.Context(), stack, nil, nil)
	check(t, err)
	journal.SaveProgress(&object)
	check(t, journal.Commit(t.Context()))

	// Nothing after a failed write is stored either.
	journal.Save(&object)
	journal.Remove(&object)
	refused(t, journal.Commit(t.Context()), "is missing")
	if len(objects(t, store, stack)) != 1 {
		t.Error("the object is gone")
	}
}

func TestOnlyTheRightKeyOpensAState(t *testing.T) {
	path, _ := sealedState(t, secret)
	config := state.Config{Path: path, KeyFile: newPath(t)}
	for key, want := range map[string]string{strings.Repeat("ab", 32): "is not the key", "": "64 hexadecimal digits", "abcd": "64 hexadecimal digits"} {
		check(t, os.WriteFile(config.KeyFile, []byte(key), 0o600))
		_, err := state.Open(t.Context(), config)
		refused(t, err, want)
	}
	check(t, os.WriteFile(config.KeyFile, []byte(" "+strings.ToUpper(strings.TrimSpace(read(t, path+".key")))+"\r\n"), 0o600))
	check(t, open(t, config).RequireKey())
}

func TestTheFirstStackChoosesTheKey(t *testing.T) {
	path := newPath(t)
	first, other := open(t, state.Config{Path: path}), open(t, state.Config{Path: path, KeyFile: newPath(t)})
	begin(t, first, "web")
	_, err := lock(t, other, "db").Begin(t.Context(), newStack("db"), []byte("text"), nil)
	refused(t, err, "is not the key")
	if all := stacks(t, open(t, state.Config{Path: path})); len(all) != 1 {
		t.Errorf("%d stacks are stored", len(all))
	}
}

func TestAnAlteredSecretIsDamage(t *testing.T) {
	path, stack := sealedState(t, secret)
	execute(t, path, `UPDATE objects SET body = replace(body, '"$sealed":"', '"$sealed":"AAAA')`)
	_, err := open(t, state.Config{Path: path}).Objects(t.Context(), stack)
	refused(t, err, "the state is damaged")
}
