package state

import "testing"

func TestFileURIOnEachSystem(t *testing.T) {
	for path, want := range map[string]string{
		"/home/a/100%?#.db":                 "file:///home/a/100%25%3F%23.db",
		"/Users/a/Application Support/s.db": "file:///Users/a/Application%20Support/s.db",
		"C:/Users/a/s.db":                   "file:///C:/Users/a/s.db",
		"//host/share/s.db":                 "file:////host/share/s.db",
	} {
		if got := fileURI(path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}
