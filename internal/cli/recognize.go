package cli

import (
	"cmp"
	"errors"
	"net/url"

	"anneal/internal/inventory/installer"
	"anneal/internal/provider/aws"
	"anneal/internal/source"
	"anneal/internal/template/cfn"
	"anneal/internal/template/cluster"
	"anneal/internal/value"
)

var errInstallerFile = errors.New("an installer's file lists hosts that exist, and creates nothing; " +
	"use `anneal inventory -t FILE` or `anneal play -t FILE PLAYBOOK`")

// inS3 reports whether -t names a file that cannot be read before a login. A failure to read is remembered.
func (f *definitionFlags) inS3() bool {
	address, err := url.Parse(f.template)
	return err == nil && aws.InS3(address)
}

// isInstallers reports whether -t names an installer.cfg.yml.
func (f *definitionFlags) isInstallers() bool {
	return f.template != "" && !f.inS3() && installer.Recognize(f.sources(), f.template)
}

// checkNotEmpty refuses a file that says nothing, and so could have been meant as any kind.
func (f *definitionFlags) checkNotEmpty() source.Diagnostics {
	const longest = 4 << 10 // spares a real template a second parse
	if f.template == "" || f.inS3() {
		return nil
	}
	name, _ := f.sources().Locate("", f.template) // the compiler meets any error again
	data, _ := f.sources().Read(name)
	if !f.sources().Has(name) || len(data) > longest {
		return nil
	}
	if top, _ := source.Parse(name, data); top == nil || top.Kind != value.KindNull {
		return nil
	}
	return source.Diagnostics{source.Errorf(source.Pos{File: name}, "the file is empty").
		WithHint("put a Heat template, a CloudFormation template or a cluster file in it; `anneal init` writes a starter of each kind")}
}

// provider returns the provider that the template is written for, or "" if there is no template.
// One in S3 cannot be read before a login, so it counts as CloudFormation unless the flags choose OpenStack.
func (f *definitionFlags) provider(chosen string) string {
	switch {
	case f.template == "":
		return ""
	case f.inS3() && cmp.Or(chosen, awsProvider) == awsProvider:
		return awsProvider
	}
	switch cloud, isCluster := cluster.Recognize(f.sources(), f.template); {
	case isCluster:
		f.isCluster = true
		return cmp.Or(map[string]string{cluster.OpenStack: openstackProvider, cluster.AWS: awsProvider}[cloud], noProvider)
	case cfn.Recognize(f.sources(), f.template):
		return awsProvider
	default:
		return openstackProvider
	}
}
