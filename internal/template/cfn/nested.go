package cfn

import (
	"errors"
	"slices"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

const stackType = "AWS::CloudFormation::Stack"

// nesting finds the template of one AWS::CloudFormation::Stack.
type nesting struct {
	*library
	lineage  []string
	pos      source.Pos
	url      expr
	compiled map[string]compiledFile // by path
}

type compiledFile struct {
	template    *template.Template
	diagnostics source.Diagnostics
}

func (c *compiler) nested(resource source.Pair) func(template.Scope) *template.Template {
	url, before := resource.Value.Get("Properties").Get("TemplateURL"), len(c.diagnostics)
	if url == nil {
		c.fail(resource.KeyPos, "give a path from this file, s3://BUCKET/KEY or an https URL", "%s needs property %q", stackType, "TemplateURL")
		return noTemplate
	}
	n := &nesting{
		library: c.library, lineage: c.lineage, pos: url.Pos, compiled: map[string]compiledFile{},
		url: resolving(c.apply(site{name: "TemplateURL", pos: url.Pos}, oneString("it"), url), url, false),
	}
	if c.diagnostics[before:].HasErrors() {
		return noTemplate
	}
	return n.find
}

func noTemplate(template.Scope) *template.Template { return nil }

func (n *nesting) find(scope template.Scope) *template.Template {
	e, offline := &evaluation{Scope: scope}, scope.Stack().Region.IsUnknown()
	url := n.url(e)
	switch {
	case e.failed: // and has said why
	case url.IsUnknown() && offline:
		scope.Report(source.Warnf(n.pos, "the nested template was not checked, since its TemplateURL is not known yet").WithHint(planChecksIt))
	case url.IsUnknown() || e.usedResource:
		scope.Report(source.Errorf(n.pos, "TemplateURL must be known before anything is built, so it cannot depend on a resource").
			WithHint("make it from parameters, or give a path from this file"))
	case url.IsSecret():
		scope.Report(source.Errorf(n.pos, "TemplateURL cannot depend on a secret, since messages name the file").WithHint("remove NoEcho from its parameters"))
	default:
		return n.load(scope, url, offline)
	}
	return nil
}

const planChecksIt = "`anneal plan` checks it"

func (n *nesting) load(scope template.Scope, url value.Value, offline bool) *template.Template {
	path, err := n.files.Locate(n.lineage[len(n.lineage)-1], url.Str())
	if err != nil {
		scope.Report(site{name: "TemplateURL", pos: n.pos}.diagnose(err))
		return nil
	}
	if i := slices.Index(n.lineage, path); i >= 0 {
		scope.Report(source.Errorf(n.pos, "these templates nest each other in a cycle: %s -> %s", strings.Join(n.lineage[i:], " -> "), path))
		return nil
	}
	data, err := n.files.Read(path)
	switch {
	case offline && errors.Is(err, source.ErrOffline):
		scope.Report(source.Warnf(n.pos, "the nested template %s was not checked, since it would have to be fetched", path).WithHint(planChecksIt))
		return nil
	case err != nil:
		scope.Report(source.Errorf(n.pos, "cannot read %s: %v", path, err))
		return nil
	}
	file, done := n.compiled[path]
	if !done {
		c := &compiler{library: n.library, lineage: slices.Clone(n.lineage)}
		file.template = c.compile(path, data)
		file.diagnostics = c.diagnostics
		n.compiled[path] = file
	}
	for _, d := range file.diagnostics {
		scope.Report(d)
	}
	return file.template
}
