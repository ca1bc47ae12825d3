package ec2

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"anneal/internal/provider/aws/api"
	"anneal/internal/template"
)

// flavors returns the region's instance types. EC2 tells no prices, so their names have to do.
func (s service) flavors(ctx context.Context, _ string) (flavors []template.Flavor, err error) {
	listed, err := api.Pages(ctx, ec2.NewDescribeInstanceTypesPaginator(s, nil),
		func(page *ec2.DescribeInstanceTypesOutput) []types.InstanceTypeInfo { return page.InstanceTypes })
	for _, info := range listed {
		name, described := string(info.InstanceType), api.ValueOf(info)
		flavor := template.Flavor{
			ID: name, Name: name,
			Cores: described.Get("VCpuInfo").Get("DefaultVCpus").Int(), MemoryMiB: described.Get("MemoryInfo").Get("SizeInMiB").Int(),
		}
		for _, architecture := range described.Get("ProcessorInfo").Get("SupportedArchitectures").Strings() {
			flavor.Architectures = append(flavor.Architectures, architectureOf(architecture))
		}
		// Those with one core would win on size, and cost more than a burstable one with two.
		flavor.Special = !everyday.MatchString(name) || !isModern(info) || flavor.Cores < 2
		flavors = append(flavors, flavor)
	}
	slices.SortFunc(flavors, func(a, b template.Flavor) int {
		return cmp.Or(cmp.Compare(rank(a.Name), rank(b.Name)), strings.Compare(a.Name, b.Name))
	})
	return flavors, err
}

func architectureOf(name string) string {
	if name == "x86_64" {
		return "amd64"
	}
	return name
}

// everyday matches the burstable, general, compute and memory series: the letter, the
// generation, and the processor's maker. Any other series or suffix stands for something
// that costs extra, such as a GPU, local disks or a faster network.
var everyday = regexp.MustCompile(`^([tmcr])(\d+)([iag]?)\.`)

// isModern reports whether a type is a virtual machine of today, which boots any usual image on demand.
// CurrentGeneration is no guide: EC2 has been seen to set it for t2, and not for m6i.
func isModern(info types.InstanceTypeInfo) bool {
	return info.Hypervisor == types.InstanceTypeHypervisorNitro && // metal has none
		slices.Contains(info.SupportedVirtualizationTypes, types.VirtualizationTypeHvm) &&
		slices.Contains(info.SupportedRootDeviceTypes, types.RootDeviceTypeEbs) &&
		slices.Contains(info.SupportedUsageClasses, types.UsageClassTypeOnDemand)
}

// rank is lowest for the burstable types, which are cheapest. Then come the generations
// outward from the sixth, which costs no more than the fifth and less than later ones.
// Within each, AMD's come last, since fewer zones have them.
func rank(name string) int {
	const cheapest, last = 6, 1000
	match := everyday.FindStringSubmatch(name)
	if match == nil {
		return last
	}
	generation, _ := strconv.Atoi(match[2]) // it is digits
	place := 1 + max(generation-cheapest, cheapest-generation)
	if match[1] == "t" {
		place = 0
	}
	if match[3] == "a" {
		return 2*place + 1
	}
	return 2 * place
}
