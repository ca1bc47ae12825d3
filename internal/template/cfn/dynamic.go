package cfn

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"anneal/internal/source"
	"anneal/internal/template"
	"anneal/internal/value"
)

const secretsManager = "{{resolve:secretsmanager}}"

var (
	dynamicReference = regexp.MustCompile(`\{\{resolve:([^:{}]*):?([^{}]*)\}\}`)
	settingName      = regexp.MustCompile(`^[\w./:-]+$`)
)

// refuseSecretsManager finds in text as it is written what resolving would find
// only once all of that text is known.
func (c *compiler) refuseSecretsManager(node *source.Node) bool {
	return strings.Contains(node.Scalar.Str(), "{{resolve:secretsmanager:") && c.refuse(secretsManager, node.Pos, refusedFunctions)
}

// resolving returns x with the dynamic references in its result replaced. They
// come last, so functions can build one, and never see what it stands for.
func resolving(x expr, written *source.Node, secureAllowed bool) expr {
	return func(e *evaluation) value.Value { return resolver{e, written, secureAllowed}.within(x(e), nil) }
}

type resolver struct {
	*evaluation
	written       *source.Node
	secureAllowed bool
}

func (r resolver) within(v value.Value, path []string) value.Value {
	if strings.Contains(v.Str(), "{{resolve:") {
		resolved, err := r.text(v)
		if err != nil {
			r.Report(template.Diagnose(r.written.Locate(path...), err))
			return unknownFrom(v)
		}
		return resolved
	}
	keys, i := v.Keys(), -1
	return v.Transform(func(item value.Value) value.Value {
		if i++; v.Kind() == value.KindMap {
			return r.within(item, append(path, keys[i]))
		}
		return r.within(item, append(path, strconv.Itoa(i)))
	})
}

func (r resolver) text(v value.Value) (value.Value, error) {
	var parts []value.Value
	text, start := v.Str(), 0
	for _, at := range dynamicReference.FindAllStringSubmatchIndex(text, -1) {
		found, err := r.lookUp(text[at[2]:at[3]], value.String(text[at[4]:at[5]]).SecretIf(v.IsSecret()))
		if err != nil {
			return value.Null, err
		}
		parts, start = append(parts, value.String(text[start:at[0]]), found), at[1]
	}
	return concatenate(append(parts, value.String(text[start:]).SecretIf(v.IsSecret())), "", "a dynamic reference")
}

func (r resolver) lookUp(service string, name value.Value) (value.Value, error) {
	switch secure := service == "ssm-secure"; {
	case service == "secretsmanager":
		return value.Null, refusedFunctions[secretsManager].of(secretsManager)
	case service != "ssm" && !secure || !settingName.MatchString(name.Str()):
		return value.Null, mistakef("write {{resolve:ssm:NAME}} or {{resolve:ssm-secure:NAME}}, with :VERSION after the name if you like",
			"this dynamic reference is not valid")
	case secure && !r.secureAllowed:
		return value.Null, mistakef("", "{{resolve:ssm-secure}} can be used only in a resource's properties")
	default:
		v, err := setting(r.evaluation, name, secure)
		if err != nil {
			return value.Null, err
		}
		return parameterType{item: "String"}.shape(v)
	}
}

// setting reads an SSM parameter. Only a secure reference may read a SecureString.
func setting(e *evaluation, name value.Value, secure bool) (value.Value, error) {
	v, err := e.Ask(template.Setting, name.Reveal()) // so that a secret answer means a SecureString
	switch {
	case err != nil && name.IsSecret():
		err = errors.New(strings.ReplaceAll(err.Error(), name.Str(), value.Masked))
	case err == nil && v.HasSecret() && !secure:
		err = mistakef("read it with {{resolve:ssm-secure:NAME}} in the property that needs it", "the SSM parameter %s is a SecureString", name)
	}
	return v.SecretIf(secure || name.IsSecret()), err
}
