package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Limits on what one stack may read.
const (
	MaxFileSize  = 4 << 20
	MaxTotalSize = 64 << 20
)

// ErrOffline is the error for a file by URL in a set that has no Fetcher.
var ErrOffline = errors.New("fetching by URL is turned off")

// Files is the set of files behind one stack. One made by FromDisk remembers
// what it reads; unmarshalled, it serves those same files and no others.
type Files struct {
	contents map[string][]byte
	failures map[string]error
	size     int
	disk     bool
	fetch    Fetcher

	logins  map[string]*url.Userinfo // by origin
	queries map[string][]string      // by the rest of the URL
}

// FromDisk returns a set that reads from the file system, and fetches nothing.
func FromDisk() *Files {
	files := FromMemory(nil)
	files.disk = true
	return files
}

// FromMemory returns a set that holds only the given files.
func FromMemory(texts map[string]string) *Files {
	files := &Files{contents: map[string][]byte{}, failures: map[string]error{}}
	for name, text := range texts {
		files.contents[key(name)] = []byte(text)
	}
	return files
}

// Fetching lets f get the URLs that it lacks, and returns f.
func (f *Files) Fetching(fetch Fetcher) *Files {
	f.fetch = fetch
	return f
}

func key(name string) string {
	if isFetched(name) {
		return name
	}
	return relative("", name)
}

// Read returns the bytes of a file, named as by Locate. It tries each file once.
// The error does not repeat the name.
func (f *Files) Read(name string) ([]byte, error) {
	name = key(name)
	if data, ok := f.contents[name]; ok || f.failures[name] != nil {
		return data, f.failures[name]
	}
	data, err := f.load(name)
	if err == nil {
		err = checkSize(len(data), f.size+len(data))
	}
	if err == nil {
		f.contents[name], f.size = data, f.size+len(data)
		return data, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	f.failures[name] = err
	return nil, err
}

// Has reports whether a file, named as by Locate, is in the set already.
func (f *Files) Has(name string) bool {
	_, has := f.contents[key(name)]
	return has
}

// Names returns those of the files in the set, sorted.
func (f *Files) Names() []string { return slices.Sorted(maps.Keys(f.contents)) }

// Put adds a file under a path or URL, or replaces it, and returns its name.
func (f *Files) Put(written string, data []byte) (string, error) {
	name, err := f.Locate("", written)
	if err != nil {
		return "", err
	}
	total := len(data) - len(f.contents[name])
	for _, other := range f.contents {
		total += len(other)
	}
	if _, after, hasQuery := strings.Cut(name, hiddenQuery); hasQuery && after != "" {
		return "", errors.New("its URL differs from another file's only in the query")
	}
	if err := checkSize(len(data), total); err != nil {
		return "", err
	}
	f.contents[name] = data
	return name, nil
}

func checkSize(size, total int) error {
	switch {
	case size > MaxFileSize:
		return fmt.Errorf("it is over the limit of %d MiB for one file", MaxFileSize>>20)
	case total > MaxTotalSize:
		return fmt.Errorf("it takes the stack's files over the limit of %d MiB", MaxTotalSize>>20)
	default:
		return nil
	}
}

func (f *Files) load(name string) ([]byte, error) {
	switch {
	case isFetched(name) && f.fetch == nil:
		return nil, ErrOffline
	case isFetched(name):
		address, err := f.address(name)
		if err != nil {
			return nil, err
		}
		return f.fetch(address)
	case !f.disk:
		return nil, fs.ErrNotExist
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLimited(file)
}

func readLimited(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, MaxFileSize+1)) }

// MarshalJSON writes the files read so far.
func (f *Files) MarshalJSON() ([]byte, error) { return json.Marshal(f.contents) }

// UnmarshalJSON makes f a set of exactly the stored files.
func (f *Files) UnmarshalJSON(data []byte) error {
	*f = *FromMemory(nil)
	return json.Unmarshal(data, &f.contents)
}
