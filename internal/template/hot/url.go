package hot

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"anneal/internal/value"
)

// networkSchemes are those that Python writes with // even when there is no host.
var networkSchemes = strings.Fields(`ftp http gopher nntp telnet imap wais file mms https shttp snews
	prospero rtsp rtsps rtspu rsync svn svn+ssh sftp nfs git git+ssh ws wss`)

func makeURL(args value.Value) (value.Value, error) {
	if err := checkURL(args); err != nil || args.HasUnknown() {
		return unknownFrom(args), err
	}
	text := textBuilder{secret: args.HasSecret()}
	scheme, authority, path := args.Get("scheme").Str(), urlAuthority(args), quote(args.Get("path").Str(), "/")
	if scheme != "" {
		text.write(scheme + ":")
	}
	if authority != "" || slices.Contains(networkSchemes, scheme) && !strings.HasPrefix(path, "//") {
		text.write("//" + authority)
		if path != "" && path[0] != '/' {
			text.write("/")
		}
	}
	text.write(path)
	separator := "?"
	for key, item := range args.Get("query").All() {
		text.write(separator + strings.ReplaceAll(url.QueryEscape(key)+"="+url.QueryEscape(value.Text(item)), "%2F", "/"))
		separator = "&"
	}
	if fragment := args.Get("fragment").Str(); fragment != "" {
		text.write("#" + quote(fragment, "/"))
	}
	return text.result()
}

func checkURL(args value.Value) error {
	texts := []string{"scheme", "username", "password", "host", "path", "fragment"}
	err := onlyKeys(args, append(texts, "port", "query")...)
	for key, v := range args.All() {
		switch port, ok := toInt(v); {
		case slices.Contains(texts, key):
			err = cmp.Or(err, want(v, key, value.KindString))
		case key == "query":
			err = cmp.Or(err, want(v, key, value.KindMap))
		case key == "port" && !v.IsUnknown() && (!ok || port < 1 || port > 65535):
			err = cmp.Or(err, fmt.Errorf("port must be from 1 to 65535, not %s", v))
		}
	}
	if strings.Contains(args.Get("scheme").Str(), ":") {
		return errors.New("scheme cannot hold a colon")
	}
	return err
}

func urlAuthority(args value.Value) string {
	user := quote(args.Get("username").Str(), "")
	if password := args.Get("password").Str(); password != "" {
		user += ":" + quote(password, "")
	}
	if user != "" {
		user += "@"
	}
	host := args.Get("host").Str()
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	if host = quote(host, ":"); strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if args.Has("port") {
		host += ":" + value.Text(args.Get("port"))
	}
	return user + host
}

// quote escapes all but letters, digits, _.-~ and one safe character, if given.
func quote(text, safe string) string {
	escaped := strings.ReplaceAll(url.QueryEscape(text), "+", "%20")
	return strings.ReplaceAll(escaped, url.QueryEscape(safe), safe)
}
