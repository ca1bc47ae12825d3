package openstack

import (
	"anneal/internal/provider/openstack/api"
	"anneal/internal/value"
)

// swiftHeaders is what a GET shows of a container, or of the account.
func (w *world) swiftHeaders(container ...string) (value.Value, error) {
	headers, err := api.Collection{Session: w.cloud.session, Service: api.Swift}.Headers(w.ctx, container...)
	if err == nil && headers.IsNull() {
		err = &api.Error{Class: api.Gone}
	}
	return headers, err
}

var swiftScenarios = []scenario{
	{name: "minimal", typ: "Swift::Container", only: onLab, path: "swift/$it", creates: "/$stack-box", stages: []stage{{
		properties: `{name: $stack-box}`, cloud: `{x-container-read: null}`,
		attributes: `{DomainName: 127.0.0.1, ObjectCount: "0", BytesUsed: "0", HeadContainer: {x-container-object-count: "0", date: null}}`,
	}}, replaced: `{name: "$stack é?#%2F"}`},
	{name: "full", typ: "Swift::Container", only: onLab, path: "swift/$it", creates: "/$stack-it", stages: []stage{{
		properties: `{X-Container-Read: ".r:*", X-Container-Write: "$project:*", PurgeOnDelete: true, X-Account-Meta: {anneal-test: $stack},
			X-Container-Meta: {Web_Index: " é: %0d%0a ", count: 3, kept: true}}`,
		cloud: `{x-container-read: ".r:*", x-container-write: "$project:*",
			x-container-meta-web-index: "é: %0d%0a", x-container-meta-count: "3", x-container-meta-kept: "True"}`,
		elsewhere: map[string]string{"swift": `{x-account-meta-anneal-test: $stack}`}, attributes: `{show: {x-container-meta-count: "3"}}`,
	}, {
		properties: `{X-Account-Meta: {anneal-test: ""}, X-Container-Meta: {count: 4, kept: true}}`,
		cloud:      `{x-container-read: null, x-container-write: null, x-container-meta-web-index: null, x-container-meta-count: "4", x-container-meta-kept: "True"}`,
		elsewhere:  map[string]string{"swift": `{x-account-meta-anneal-test: null}`},
	}}},
}
