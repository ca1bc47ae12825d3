package source

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A file is known by its path, or by its URL less the login and the query, since
// either may be a credential. So a name is safe in any message. No error here
// repeats a URL.

// hiddenQuery stands in a name for its URL's query.
const hiddenQuery = "?..."

// ErrCredentials is Locate's answer to a URL that only Files.Locate can name.
var ErrCredentials = errors.New("this URL has a login or a query")

// Locate returns the name of the file that the file from refers to as written.
// With no from, a path is relative to the working directory.
func Locate(from, written string) (string, error) {
	path, address, err := resolve(from, written)
	switch {
	case address == nil:
		return path, err
	case address.User != nil || address.RawQuery != "":
		return "", ErrCredentials
	}
	return address.String(), nil
}

// Locate is like the function, and keeps a URL's login and query for fetching.
// The login serves every file on the same scheme, host and port.
func (f *Files) Locate(from, written string) (string, error) {
	path, address, err := resolve(from, written)
	if address == nil {
		return path, err
	}
	if f.logins == nil {
		f.logins, f.queries = map[string]*url.Userinfo{}, map[string][]string{}
	}
	if address.User != nil {
		f.logins[origin(address)] = address.User
	}
	query := address.RawQuery
	address.User, address.RawQuery = nil, ""
	name := address.String()
	if query == "" {
		return name, nil
	}
	if !slices.Contains(f.queries[name], query) {
		f.queries[name] = append(f.queries[name], query)
	}
	return withQuery(name, slices.Index(f.queries[name], query)), nil
}

// withQuery names the i'th of the files whose URLs differ only in the query.
func withQuery(name string, i int) string {
	if i == 0 {
		return name + hiddenQuery
	}
	return name + hiddenQuery + strconv.Itoa(i+1)
}

// address returns the whole URL behind a name.
func (f *Files) address(name string) (*url.URL, error) {
	bare, _, _ := strings.Cut(name, hiddenQuery)
	address, err := url.Parse(bare)
	if err != nil {
		return nil, err
	}
	address.User = f.logins[origin(address)]
	for i, query := range f.queries[bare] {
		if withQuery(bare, i) == name {
			address.RawQuery = query
		}
	}
	return address, nil
}

// Shown returns what a message may call a file that a user typed.
func Shown(typed string) string {
	if !strings.Contains(typed, "://") {
		return typed
	}
	name, _ := new(Files).Locate("", typed)
	return name
}

func origin(address *url.URL) string { return address.Scheme + "://" + address.Host }

func isFetched(name string) bool {
	return strings.HasPrefix(name, "http://") || strings.HasPrefix(name, "https://") || strings.HasPrefix(name, "s3://")
}

// resolve returns a path, or else a URL to fetch.
func resolve(from, written string) (string, *url.URL, error) {
	if !isFetched(from) && !strings.Contains(written, "://") && !strings.HasPrefix(written, "file:") {
		return relative(from, written), nil, nil
	}
	address, err := url.Parse(strings.TrimSpace(written))
	if err != nil {
		return "", nil, errors.New("this is not a valid URL; write / ? # and % in a password or a file's name as %2F %3F %23 and %25")
	}
	if base, err := url.Parse(from); err == nil && isFetched(from) {
		address = base.ResolveReference(address)
	}
	switch address.Scheme {
	case "http", "https", "s3":
		if address.Host == "" {
			return "", nil, errors.New("this URL has no host")
		}
		address.Fragment, address.ForceQuery = "", false
		return "", address, nil
	case "file":
		if isFetched(from) {
			return "", nil, errors.New("what is fetched by URL may not read local files")
		}
		if address.Path == "" || address.Host != "" && address.Host != "localhost" {
			return "", nil, errors.New("this file URL has no absolute path; write file:///an/absolute/path, or a relative path with no file://")
		}
		return relative(from, address.Path), nil, nil
	}
	return "", nil, fmt.Errorf("%s URLs are not supported, only http, https, s3 and file", address.Scheme)
}

func relative(from, path string) string {
	if rest := strings.TrimPrefix(path, "/"); filepath.VolumeName(rest) != "" {
		path = rest // of file:///C:/stack.yaml
	}
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "/") { // on Windows too, for the names that Heat's clients send
		path = filepath.Join(filepath.Dir(from), path)
	}
	return filepath.ToSlash(filepath.Clean(path))
}
