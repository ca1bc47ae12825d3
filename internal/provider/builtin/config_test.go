package builtin_test

import (
	"regexp"
	"strings"
	"testing"

	"anneal/internal/resource"
	"anneal/internal/value"
)

var boundary = regexp.MustCompile(`={15}\d{19}==`)

func message(t *testing.T, parts value.Value) string {
	t.Helper()
	typ := heatType("MultipartMime")
	return build(t, typ, inputs(t, typ, value.Null.With("parts", parts))).Get("config").Str()
}

// The text is Heat's own, but for the boundary.
func TestMultipartLayout(t *testing.T) {
	parts := parse(t, `[{config: "a\r\nb\n"}, {config: x, filename: 'set.up.sh'}, {config: héllo, subtype: x-shellscript, filename: é b.sh}]`)
	const want = `Content-Type: multipart/mixed; boundary="B"
MIME-Version: 1.0

--B
Content-Type: text/plain; charset="us-ascii"
MIME-Version: 1.0
Content-Transfer-Encoding: 7bit

a
b

--B
Content-Type: text/set.up; charset="us-ascii"
MIME-Version: 1.0
Content-Transfer-Encoding: 7bit
Content-Disposition: attachment; filename="set.up.sh"

x
--B
Content-Type: text/x-shellscript; charset="utf-8"
MIME-Version: 1.0
Content-Transfer-Encoding: base64
Content-Disposition: attachment; filename*=utf-8''%C3%A9%20b.sh

aMOpbGxv

--B--
`
	whole := message(t, parts)
	if got := boundary.ReplaceAllString(whole, "B"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	nested := func(text, kind string) string {
		return message(t, value.List(value.Of(map[string]any{"config": text, "type": kind})))
	}
	for _, text := range []string{whole, message(t, value.List()), message(t, parse(t, `[{config: "", filename: 'a "b".sh'}]`))} {
		if got := nested(text, "multipart"); got != text {
			t.Errorf("flattening\n%s\ngives\n%s", text, got)
		}
	}
	if boundary.FindString(nested(whole, "text")) == boundary.FindString(whole) {
		t.Error("a message within a message has the same boundary")
	}
}

func TestConfigKeepsTheTextThatItWasMadeWith(t *testing.T) {
	typ := heatType("CloudConfig")
	plain := parse(t, `{cloud_config: {a: b}}`)
	for _, c := range []struct {
		inputs, stored value.Value
		want           string
	}{
		{plain, value.Unknown(), `"#cloud-config\na: b\n"`},
		{plain, value.String("older").AsSecret(), `"older"`},
		{plain.AsSecret(), value.String("older").AsSecret(), value.Masked},
		{plain.AsSecret(), value.Unknown(), value.Masked},
		{plain.With("cloud_config", value.Null.With("a", value.Unknown())), value.Unknown(), value.NotYetKnown},
	} {
		got := typ.(resource.Local).Attributes(resource.Object{Inputs: c.inputs, Private: c.stored}, resource.Place{}).Get("config")
		if got.String() != c.want {
			t.Errorf("%s stored as %s gives %s, want %s", c.inputs, c.stored, got, c.want)
		}
	}
}

func TestMultipartFollowsItsPartsAndTheirSecrecy(t *testing.T) {
	inWorld(t, func(w *world) {
		const text = `
parameters: {password: {type: string, hidden: true}, group: {type: string}}
resources:
  c: {type: OS::Heat::SoftwareConfig, properties: {config: {get_param: password}, group: {get_param: group}}}
  m: {type: OS::Heat::MultipartMime, properties: {parts: [{config: {get_resource: c}}]}}
outputs: {o: {value: {get_attr: [m, config]}}}`
		w.parameters = map[string]string{"password": "first", "group": "a"}
		w.up(text)
		w.parameters["group"] = "b"
		w.up(text)
		w.expectPlan("replace c")

		w.parameters["password"] = "second"
		w.up(text)
		w.expectPlan("replace c", "replace m")
		w.expectOutput(`"*\n\nsecond\n--*"`)
		if !w.outputs.Get("o").IsSecret() {
			w.Error("the message is not secret")
		}
	})
}

func TestPartThatIsLeftOutDrawsAWarning(t *testing.T) {
	inWorld(t, func(w *world) {
		w.up(`resources: {m: {type: OS::Heat::MultipartMime, properties: {parts: [{config: "", type: multipart}, {config: x, type: multipart}]}}}`)
		if got := w.plan.Warnings; len(got) != 1 || !strings.Contains(got[0].Message, "nothing of it is sent") {
			w.Errorf("the warnings are %v", got)
		}
	})
}
