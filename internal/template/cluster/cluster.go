// Package cluster compiles cluster files: pools of machines, hosts that exist
// already, and one API endpoint. The result is an ordinary template of the
// providers' own types, so plans, recovery and deletion are the engine's.
package cluster

import (
	"bytes"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

const versionKey = "anneal_cluster_version"

// The clouds that a file can name.
const (
	OpenStack = "openstack"
	AWS       = "aws"
)

// Recognize reports whether the file that a user named is meant as a cluster file,
// whatever its mistakes, and which cloud it names.
func Recognize(files *source.Files, root string) (cloud string, is bool) {
	path, data, err := load(files, root)
	if err != nil {
		return "", false
	}
	signed := bytes.Contains(data, []byte(versionKey))
	if !signed && bytes.Contains(data, []byte("heat_template_version")) {
		return "", false // spares a large Heat template a second parse
	}
	top, _ := source.Parse(path, data)
	if top == nil {
		return "", signed
	}
	isMap := func(key string) bool { return top.Get(key).Value().Kind() == value.KindMap }
	return top.Get("cloud").Value().Str(), top.Get(versionKey) != nil || isMap("pools") || isMap("hosts")
}

func load(files *source.Files, root string) (path string, data []byte, err error) {
	if path, err = files.Locate("", root); err == nil {
		data, err = files.Read(path)
	}
	return path, data, err
}

// Compile is a template.Compiler.
func Compile(definition *template.Definition) (*template.Template, source.Diagnostics) {
	f := read(definition)
	if f.diagnostics.HasErrors() {
		return nil, f.diagnostics
	}
	return f.compile(), f.diagnostics
}
