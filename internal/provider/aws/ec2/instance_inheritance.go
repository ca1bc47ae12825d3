package ec2

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"anneal/internal/provider/aws/api"
	"anneal/internal/resource"
	"anneal/internal/value"
)

// Update implements resource.Driver. What the instance no longer sets returns to its launch template's setting.
func (d instances) Update(ctx context.Context, obj resource.Object, change resource.Change) (value.Value, error) {
	template := obj.Inputs.Get("LaunchTemplate")
	mayInherit := func(name string) bool {
		v := obj.Inputs.Get(name)
		return name != "Tags" && name != resource.StackTags && (v.IsZero() || v.Kind() == value.KindMap)
	}
	if !template.IsNull() && slices.ContainsFunc(change.Properties, mayInherit) { // the launch template may be gone by now
		version, err := d.service.templateVersion(ctx, api.Pick(template, "LaunchTemplateId", "LaunchTemplateName"), template.Get("Version").Str())
		if err != nil {
			return value.Null, fmt.Errorf("read its launch template: %w", err)
		}
		obj.Inputs = overlay(inheritedFrom(api.ValueOf(version.LaunchTemplateData)), obj.Inputs)
	}
	return d.Driver.Update(ctx, obj, change)
}

// inheritedFrom returns a launch template's data as those of an instance's properties that change in place.
func inheritedFrom(data value.Value) value.Value {
	profile := data.Get("IamInstanceProfile")
	return api.Pick(data, "InstanceType", "UserData", "EbsOptimized", "SecurityGroupIds", "DisableApiTermination", "InstanceInitiatedShutdownBehavior").
		With("Monitoring", data.Get("Monitoring").Get("Enabled")).
		With("IamInstanceProfile", value.String(cmp.Or(profile.Get("Arn").Str(), profile.Get("Name").Str()))).
		With("MetadataOptions", api.Pick(data.Get("MetadataOptions"), metadataDefaults.Keys()...)).
		With("CreditSpecification", api.Pick(data.Get("CreditSpecification"), "CpuCredits>CPUCredits"))
}
