package own

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"anneal/internal/resource"
	"anneal/internal/value"
)

func poolRoster(count value.Value, settled, existing, removed string) resource.Roster {
	roster := resource.Roster{
		Inputs:  value.Null.With("count", count).With("member", value.Null.With("type", value.String("T"))),
		Memory:  value.Null.With("members", value.Of(strings.Fields(settled))),
		Removed: strings.Fields(removed),
	}
	for name := range strings.FieldsSeq(existing) {
		roster.Existing = append(roster.Existing, resource.Existing{Name: name})
	}
	return roster
}

func TestPoolNumbersItsMembers(t *testing.T) {
	for _, c := range []struct {
		why                              string
		count                            int
		settled, existing, removed, want string
	}{
		{"a new pool", 3, "", "", "", "0 1 2"},
		{"a first run that was killed", 3, "", "2", "", "0 1 2"},
		{"the highest go", 2, "0 2 9 10", "10 9 2 0", "", "0 2"},
		{"a member is replaced", 3, "0 1 2", "0 1 2", "1", "0 2 3"},
		{"the last is replaced", 3, "0 1 2", "0 1 2", "2", "0 1 3"},
		{"growth that was killed", 4, "0 2", "0 2 4", "1", "0 2 3 4"},
		{"a rollback cannot bring the first back", 3, "0 1 2", "1 2", "", "1 2 3"},
		{"an empty pool grows", 2, "", "", "0 2", "1 3"},
	} {
		layout, _ := pool{}.Arrange(poolRoster(value.Int(c.count), c.settled, c.existing, c.removed))
		if got := strings.Join(layout.Members, " "); got != c.want || layout.Undecided {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}

func TestAPoolOfUnknownSizeOffersAMemberToCheck(t *testing.T) {
	layout, _ := pool{}.Arrange(poolRoster(value.Unknown(), "", "", "0"))
	samples := layout.Spares(1)
	if !layout.Undecided || !slices.Equal(samples, []string{"1"}) || layout.Define("1").Properties.Get("number").Str() != "1" {
		t.Errorf("undecided is %v, with the samples %q", layout.Undecided, samples)
	}
}

func TestAPoolKeepsItsOrderWhateverAKilledRunBuilt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := func(names []string) []string {
			return slices.DeleteFunc(slices.Clone(names), func(string) bool { return rapid.IntRange(0, 2).Draw(t, "skip") > 0 })
		}
		arrange := func(size int, settled, existing, removed []string) []string {
			roster := poolRoster(value.Int(1), strings.Join(settled, " "), strings.Join(existing, " "), strings.Join(removed, " "))
			roster.Size = &size
			layout, _ := pool{}.Arrange(roster)
			return layout.Memory.Get("members").Strings()
		}
		var members, removed []string
		for range 6 {
			size := rapid.IntRange(0, 12).Draw(t, "size")
			removed = append(removed, some(members)...)
			isRemoved := func(name string) bool { return slices.Contains(removed, name) }
			stay := slices.DeleteFunc(slices.Clone(members), isRemoved)
			stay = stay[:min(size, len(stay))]

			next := arrange(size, members, members, removed)
			ascending := slices.IsSortedFunc(next, func(a, b string) int { return resource.Address(a).Compare(resource.Address(b)) })
			if len(next) != size || !ascending || !slices.Equal(next[:len(stay)], stay) || slices.ContainsFunc(next, isRemoved) {
				t.Fatalf("%q, less %q, at the size %d is %q", members, removed, size, next)
			}
			if resumed := arrange(size, members, slices.Concat(members, some(next)), removed); !slices.Equal(resumed, next) {
				t.Fatalf("planned %q, resumed as %q", next, resumed)
			}
			members = next
		}
	})
}
