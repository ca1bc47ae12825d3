package value

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// shortestSecret is the length below which a secret is not looked for in other
// text, where it would match by chance and give itself away.
const shortestSecret = 4

// secretTexts returns each way the secrets within values may be spelled, longest first.
func secretTexts(values []Value) []string {
	var texts []string
	for _, v := range values {
		if !v.HasSecret() {
			continue
		}
		for leaf := range v.Leaves() {
			if leaf.secret && (leaf.kind == KindString || leaf.IsNumber()) && len(Text(leaf)) >= shortestSecret {
				text := Text(leaf)
				python, json := pythonString(text), PythonJSON(String(text), false)
				texts = append(texts, text, python[1:len(python)-1], json[1:len(json)-1])
			}
		}
	}
	slices.SortFunc(texts, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return slices.Compact(texts)
}

// Redact masks the secrets of values wherever text repeats them, as a cloud's
// error message may.
func Redact(text string, values ...Value) string {
	for _, secret := range secretTexts(values) {
		text = strings.ReplaceAll(text, secret, Masked)
	}
	for _, v := range values {
		text = redactKeys(text, v)
	}
	return text
}

// redactKeys masks the keys of secret maps only where they are quoted, since most are common words.
func redactKeys(text string, v Value) string {
	if !v.HasSecret() || v.kind != KindList && v.kind != KindMap {
		return text
	}
	for i := range v.Len() {
		text = redactKeys(text, v.Index(i))
	}
	if v.secret {
		for _, key := range v.Keys() {
			text = strings.ReplaceAll(text, strconv.Quote(key), Masked)
		}
	}
	return text
}

// Taint marks as secret each part of v that repeats a secret of values, as the
// attributes of an object made from them may.
func Taint(v Value, values ...Value) Value {
	secrets := secretTexts(values)
	if len(secrets) == 0 {
		return v
	}
	var taint func(Value) Value
	taint = func(v Value) Value {
		if v.kind != KindString && !v.IsNumber() {
			return v.Transform(taint)
		}
		return v.SecretIf(slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(Text(v), s) }))
	}
	return taint(v)
}
