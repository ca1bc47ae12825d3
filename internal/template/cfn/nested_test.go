package cfn_test

import (
	"net/url"
	"testing"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

func nestingOf(url string) string {
	return "Resources:\n  R: {Type: AWS::CloudFormation::Stack, Properties: {TemplateURL: " + url + `}}
  Old: {Type: T}
Parameters: {Later: {Type: String}, Dir: {Type: String, Default: parts}, Password: {Type: String, NoEcho: true, Default: hunter2}}`
}

// innermost follows the first resource of each template for as long as it nests another.
func (s *stack) innermost() *template.Template {
	at := s.Template
	for at != nil && at.Resources[0].Nested != nil {
		at = at.Resources[0].Nested(s)
	}
	return at
}

func TestANestedTemplateIsFoundFromItsParent(t *testing.T) {
	const leaf = "Description: leaf" + oneResource
	remote := map[string]string{
		"s3://bucket/parts/middle": nestingOf("../leaf"), "s3://bucket/leaf": leaf, "https://bucket.s3.amazonaws.com/leaf?versionId=1": leaf,
	}
	for _, written := range []string{`!Sub "${Dir}/middle"`, `s3://bucket/parts/middle`, `"https://bucket.s3.amazonaws.com/leaf?versionId=1"`} {
		definition := files{"t": nestingOf(written), "parts/middle": nestingOf("leaf"), "parts/leaf": leaf}.definition()
		definition.Files.Fetching(func(address *url.URL) ([]byte, error) { return []byte(remote[address.String()]), nil })
		s := load(definition)
		if got := s.innermost(); got == nil || got.Description != "leaf" || got != s.innermost() || s.said() != "" {
			t.Errorf("%s gives %v %s", written, got, s.said())
		}
	}
}

func TestANestedTemplateThatCannotBeHad(t *testing.T) {
	for _, c := range []struct {
		written string
		offline bool
		want    string
	}{
		{`!Ref Later`, true, `t:2:67: warning: the nested template was not checked`},
		{`s3://bucket/key`, true, `t:2:67: warning: the nested template s3://bucket/key was not checked`},
		{`s3://bucket/key`, false, `t:2:67: error: cannot read s3://bucket/key: ` + source.ErrOffline.Error()},
		{`missing`, true, `t:2:67: error: cannot read missing: file does not exist`},
		{`!Ref Later`, false, `t:2:67: error: TemplateURL must be known before anything is built`},
		{`!GetAtt Old.Arn`, false, `t:2:67: error: TemplateURL must be known…cannot depend on a resource`},
		{`!Ref Password`, false, `t:2:67: error: TemplateURL cannot depend on a secret`},
		{`!Ref Nope`, false, `t:2:67: error: Ref: there is no parameter or resource "Nope"`},
		{`!Select [1, !Split [x, !Ref Dir]]`, false, `t:2:67: error: Fn::Select: there is no item`},
		{`ftp://host/file`, false, `t:2:67: error: TemplateURL: ftp URLs are not supported`},
		{`back`, true, `back:2:67: error: these templates nest each other in a cycle: t -> back -> t`},
		{`heat`, true, `heat:1:1: error: this is a Heat template`},
	} {
		s := load(files{"t": nestingOf(c.written), "back": nestingOf("./t"), "heat": "heat_template_version: wallaby"}.definition())
		if c.offline {
			s.region = value.Unknown()
		}
		if s.innermost() != nil {
			t.Errorf("%s gives a template", c.written)
		}
		s.wantOne(t, c.written, c.want)
	}
}
