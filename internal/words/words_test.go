package words

import "testing"

func TestListsAndCounts(t *testing.T) {
	names := []string{"a", "b", "c"}
	for _, c := range [][2]string{
		{Some(names[:0], 2), ""}, {Some(names, 3), "a, b, c"}, {Some(names, 2), "a, b, and 1 more"},
		{Count(0, "node"), "0 nodes"}, {Count(1, "node"), "1 node"}, {Count(2, "node"), "2 nodes"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
