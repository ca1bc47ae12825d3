package resource_test

import (
	"slices"
	"testing"

	"anneal/internal/resource"
)

func TestAddressParts(t *testing.T) {
	server := resource.Address("").Child("group").Child("0").Child("server")
	if server != "group/0/server" || server.Name() != "server" || server.Parent() != "group/0" {
		t.Errorf("%q has the name %q and the parent %q", server, server.Name(), server.Parent())
	}
	if got := slices.Collect(server.Ancestors()); !slices.Equal(got, []resource.Address{"group/0", "group"}) {
		t.Errorf("ancestors = %q", got)
	}
	if top := resource.Address("net"); top.Parent() != "" || top.Name() != "net" {
		t.Errorf("%q has the name %q and the parent %q", top, top.Name(), top.Parent())
	}
}

func TestAnAddressHoldsOnlyItsOwnTree(t *testing.T) {
	for holder, want := range map[resource.Address]bool{"": true, "g": true, "g/10": true, "g/10/a": true, "g/1": false, "g/10/a/b": false} {
		if holder.Holds("g/10/a") != want {
			t.Errorf("%q holds g/10/a: want %v", holder, want)
		}
	}
}

func TestAddressesSortAsATree(t *testing.T) {
	sorted := []resource.Address{"g", "g/2", "g/2/a", "g/10", "g-x", "h"}
	for i, a := range sorted {
		for j, b := range sorted {
			if got := a.Compare(b); got < 0 != (i < j) || got > 0 != (i > j) {
				t.Errorf("%q.Compare(%q) = %d", a, b, got)
			}
		}
	}
}
