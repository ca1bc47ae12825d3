package source_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"anneal/internal/source"
)

func writeFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestStoredFilesAreExactlyThoseRead(t *testing.T) {
	read, unread := writeFile(t, []byte("\xff")), writeFile(t, nil)
	files := source.FromDisk()
	if _, err := files.Read(read); err != nil {
		t.Fatal(err)
	}
	stored := source.FromDisk()
	if data, err := json.Marshal(files); err != nil || json.Unmarshal(data, stored) != nil {
		t.Fatal("cannot store the files")
	}
	if got, err := stored.Read(read + "/../file"); string(got) != "\xff" {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := stored.Read(unread); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file that was not stored gives %v", err)
	}
}

func TestFilesOverALimitAreRefused(t *testing.T) {
	files, largest := source.FromDisk(), writeFile(t, make([]byte, source.MaxFileSize))
	if _, err := files.Read(writeFile(t, make([]byte, source.MaxFileSize+1))); err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("got %v, want the limit for one file", err)
	}
	for i := range source.MaxTotalSize / source.MaxFileSize {
		link := largest + strings.Repeat("+", i+1)
		if err := os.Link(largest, link); err != nil {
			t.Fatal(err)
		}
		if _, err := files.Read(link); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := files.Read(largest); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("got %v, want the limit for all files", err)
	}
}

func TestANameIsRelativeToTheFileThatUsesIt(t *testing.T) {
	const fetched = "http://localhost/lib/a.yaml?..."
	for _, c := range []struct{ from, written, want string }{
		{"lib/a.yaml", "b", "lib/b"},
		{"lib/a.yaml", "../b", "b"},
		{"lib/a.yaml", "/b", "/b"},
		{"lib/a.yaml", "100% é?", "lib/100% é?"},
		{"lib/a.yaml", "file:///a%20b", "/a b"},
		{"lib/a.yaml", "HTTP://localhost/b#top", "http://localhost/b"},
		{fetched, "a é", "http://localhost/lib/a%20%C3%A9"},
		{fetched, "../../../b", "http://localhost/b"},
		{fetched, "/etc/hostname", "http://localhost/etc/hostname"},
	} {
		if got, err := source.Locate(c.from, c.written); got != c.want {
			t.Errorf("%s in %s: got %s, %v, want %s", c.written, c.from, got, err, c.want)
		}
	}
}
