package nova

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"anneal/internal/provider/openstack/neutron"
	"anneal/internal/provider/openstack/plain"
	"anneal/internal/resource"
	"anneal/internal/value"
)

var nicProperties = []resource.Property{
	{Name: "network", OldNames: []string{"uuid"}, Type: resource.String, Lookup: "neutron.network", Doc: "A network to join."},
	{Name: "subnet", Type: resource.String, Lookup: "neutron.subnet", Doc: "A subnet to join, through a port that lives as long as the server."},
	{Name: "port", Type: resource.String, Lookup: "neutron.port", Doc: "An existing port to attach."},
	{Name: "fixed_ip", Type: resource.String, Check: plain.CheckIP, Doc: "The address to take."},
	{Name: "floating_ip", Type: resource.String, Lookup: "neutron.floatingip", Doc: "A floating IP to lead to this interface."},
	{Name: "port_extra_properties", Type: resource.Map, Fields: neutron.PortExtras, Doc: "Settings of the port that is made for it."},
	{Name: "allocate_network", Type: resource.String, Allowed: []any{"none", "auto"}, Doc: "On its own: no interface at all, or one that Nova arranges."},
	{Name: "tag", Type: resource.String, Check: checkTag, Doc: "A label for the device, shown to the guest. An interface is replaced to change it."},
}

var byNetworks = []string{"networks"}

var serverSchema = resource.Schema{
	Name: "OS::Nova::Server", Kind: "nova.server", Doc: "A virtual machine, booted from an image or a volume.", HoldsData: serverHoldsData,
	Properties: []resource.Property{
		plain.Name, plain.Tags(checkTag),
		{Name: "flavor", Type: resource.String, Required: true, Lookup: "nova.flavor", OnChange: resource.Update, Doc: "Its size."},
		{Name: "flavor_update_policy", Type: resource.String, Default: "RESIZE", Allowed: []any{"RESIZE", "REPLACE"}, OnChange: resource.Update,
			Doc: "What a change of flavor does."},
		{Name: "image", Type: resource.String, Lookup: "glance.image", OnChange: resource.Wipe, Doc: "The image to boot, unless a volume is."},
		{Name: "image_update_policy", Type: resource.String, Default: "REBUILD", Allowed: []any{"REBUILD", "REPLACE", "REBUILD_PRESERVE_EPHEMERAL"},
			OnChange: resource.Update, Doc: "What a change of image does. A rebuild keeps the server's id and addresses, and wipes its disk."},
		{Name: "user_data", Type: resource.String, Default: "", Doc: "What the guest is given at its first boot: a text, or a config of this stack."},
		{Name: "user_data_format", Type: resource.String, Default: cfnTools, Allowed: []any{cfnTools, raw, softwareConfig},
			Doc: "RAW sends user_data as it is. HEAT_CFNTOOLS takes no config, and has cloud-init store the text and run it if it is a script. " +
				"SOFTWARE_CONFIG also tells the guest's agent where to poll for deployments."},
		{Name: "user_data_update_policy", Type: resource.String, Default: "REPLACE", Allowed: []any{"REPLACE", "IGNORE", "REBUILD"},
			OnChange: resource.Update, Doc: "What a change of user_data does."},
		{Name: transportProperty, Type: resource.String, Default: "POLL_SERVER_CFN", OnChange: resource.Update,
			Allowed: []any{"POLL_SERVER_CFN", "POLL_SERVER_HEAT", "POLL_TEMP_URL", "ZAQAR_MESSAGE"},
			Doc:     "How a SOFTWARE_CONFIG guest fetches deployments. With the first three it polls a secret URL of anneal; the last is refused."},
		{Name: "networks", Type: resource.List, OnChange: resource.Update, Items: &resource.Property{Type: resource.Map, Fields: nicProperties},
			Doc: "Its interfaces, in order; by default one on the project's only network."},
		{Name: "security_groups", Type: resource.List, Default: []any{}, Items: &resource.Property{Type: resource.String, Lookup: "neutron.security_group"},
			Doc: "The security groups of the ports that are made for it."},
		{Name: "key_name", Type: resource.String, Lookup: "nova.keypair", Doc: "The key pair to log in with."},
		{Name: "admin_pass", Type: resource.String, Secret: true, OnChange: resource.Update, Doc: "The administrator's password. Removing it leaves the last one set."},
		{Name: "metadata", Type: resource.Map, Default: map[string]any{}, OnChange: resource.Update, Doc: "Keys and values for the guest; what is not a string becomes JSON."},
		{Name: "availability_zone", Type: resource.String, Doc: "The zone to run in."},
		{Name: "scheduler_hints", Type: resource.Map, Doc: "Hints for Nova's choice of host, such as a server group."},
		{Name: "config_drive", Type: resource.Boolean, Doc: "Also gives the guest its metadata on a disk."},
		{Name: "diskConfig", Type: resource.String, Allowed: []any{"AUTO", "MANUAL"}, Doc: "AUTO grows the image's one partition to fill the disk."},
		{Name: mappingV1, Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: mappingV1Properties}, Doc: "Volumes to boot with, in the older form."},
		{Name: mappingV2, Type: resource.List, Items: &resource.Property{Type: resource.Map, Fields: mappingV2Properties}, Doc: "Volumes and extra local disks to boot with."},
		{Name: "personality", Type: resource.Map, Doc: "Files for the guest, as texts by path. Many clouds and images ignore them, so prefer user_data."},

		{Name: "deployment_swift_data", Type: resource.Map, OnChange: resource.Update, Doc: "Where in Swift deployments are kept.",
			Refused: "anneal keeps no deployments in Swift; remove the property"},
		{Name: "reservation_id", Type: resource.String, Doc: "The id of a batch of servers.", Refused: "Nova chooses this id itself; remove the property"},
		{Name: "admin_user", Type: resource.String, Doc: "Retired: as in Heat, no user is made. It draws a warning."},
	},
	Attributes: []resource.Attribute{
		{Name: "name", Doc: "Its name."},
		{Name: "first_address", ChangesWith: byNetworks, Doc: "The first address on the network whose name sorts last."},
		{Name: "networks", Doc: "Its addresses on each network, under both the network's name and its id."},
		{Name: "addresses", ChangesWith: byNetworks, Doc: "As networks, with each address's port, MAC address, subnets and network."},
		{Name: "accessIPv4", Doc: "The IPv4 address that it was labelled with, if any."},
		{Name: "accessIPv6", Doc: "The IPv6 address that it was labelled with, if any."},
		{Name: "instance_name", Doc: "The hypervisor's name for it, shown only to administrators."},
		{Name: "tags", Doc: "Its tags, if the template gives any."},
		{Name: "console_urls", OnDemand: true, ChangesWith: []string{"*"}, Doc: "A fresh URL for each kind of console, such as novnc; null for one the cloud lacks."},
		{Name: "os_collect_config", Doc: "The settings of a SOFTWARE_CONFIG guest's agent, with the secret URL that it polls."},
		plain.Show,
	},
	Validate:    validateServer,
	Signalled:   hasAgent,
	Warn:        serverWarnings,
	Unbuildable: unbuildableServer,
	Embed:       embedConfig,
	Effect:      serverEffect,
	Claims:      serverClaims,
	After: []resource.Ordering{
		{Type: neutron.SubnetType, When: anyNIC(func(nic, subnet value.Value) bool {
			return nic.Get("network").IsZero() || value.MayEqual(nic.Get("network"), subnet.Get("network"))
		})},
		// A guest needs its route at boot, and a floating IP needs it at once.
		{Type: neutron.RouterInterfaceType, When: anyNIC(func(nic, joint value.Value) bool {
			return nic.Get("subnet").IsZero() || joint.Get("subnet").IsZero() || value.MayEqual(nic.Get("subnet"), joint.Get("subnet"))
		})},
		{Type: neutron.RouterType, When: anyNIC(func(nic, _ value.Value) bool { return !nic.Get("floating_ip").IsZero() })},
		{Type: neutron.RouterGatewayType},
		// Open vSwitch makes a trunk only of a port that is not bound yet.
		{Type: neutron.TrunkType, When: anyNIC(func(nic, trunk value.Value) bool { return plain.MayName(nic.Get("port"), trunk.Get("port")) })},
	},
}

func anyNIC(waits func(nic, other value.Value) bool) func(own, other value.Value) bool {
	return func(own, other value.Value) bool {
		networks := own.Get("networks")
		return networks.IsUnknown() || slices.ContainsFunc(networks.Items(), func(nic value.Value) bool { return waits(nic, other) })
	}
}

// serverEffect follows the update policies. One that is not known yet may say REPLACE.
func serverEffect(p resource.Property, _, after value.Value) resource.Effect {
	if !slices.Contains([]string{"flavor", "image", "user_data"}, p.Name) {
		return p.OnChange
	}
	if p.Name == "image" && bootsFromVolume(after) { // which a rebuild does not rewrite
		return resource.Replace
	}
	switch after.Get(p.Name + "_update_policy").Str() {
	case "RESIZE":
		return resource.Update
	case "REBUILD", "REBUILD_PRESERVE_EPHEMERAL":
		return resource.Wipe
	case "IGNORE":
		return resource.Ignore
	default:
		return resource.Replace
	}
}

func serverClaims(in value.Value) (claims []resource.Claim) {
	for _, nic := range in.Get("networks").Items() {
		mac := nic.Get("port_extra_properties").Get("mac_address")
		claims = slices.Concat(claims,
			plain.Claim("networks", neutron.AttachedPort, nic.Get("port")),
			plain.Claim("networks", neutron.FloatingUse, nic.Get("floating_ip")),
			plain.Claim("networks", neutron.MACAddress, nic.Get("network"), mac),
			plain.Claim("networks", neutron.MACAddress, nic.Get("subnet"), mac),
			neutron.ClaimAddress("networks", nic.Get("network"), nic.Get("subnet"), nic.Get("fixed_ip")))
		if !nic.Get("floating_ip").IsZero() {
			claims = append(claims, neutron.ClaimFloatingPort("networks", nic.Get("port"), value.Null)...)
		}
	}
	return append(claims, volumeClaims(in)...)
}

func validateServer(in value.Value) []resource.Problem {
	problems := slices.Concat(validateMetadata(in.Get("metadata")), validateUserData(in), validateDisks(in), validatePersonality(in), validateRebuild(in))
	nics := in.Get("networks").Items()
	for i, nic := range nics {
		problems = append(problems, plain.Within(validateNIC(nic, len(nics)), "networks", i)...)
	}
	if tags := plain.TagSet(in.Get("tags")).Len(); tags > mostTags {
		problems = append(problems, plain.Problem("tags", fmt.Sprintf("the server has %d tags, and Nova allows %d", tags, mostTags), "put the rest in metadata")...)
	}
	hasPort := func(nic value.Value) bool { // an unknown port counts if nothing could stand in for it
		return plain.Given(nic.Get("port")) || nic.Has("port") && nic.Get("network").IsZero() && nic.Get("subnet").IsZero()
	}
	if plain.Given(in.Get("security_groups")) && slices.ContainsFunc(nics, hasPort) {
		problems = append(problems, plain.Problem("security_groups", "a server's security groups do not apply to a port that it is given", "set them on the port")...)
	}
	return problems
}

func validateRebuild(in value.Value) []resource.Problem {
	const policy = "user_data_update_policy"
	switch {
	case in.Get(policy).Str() != "REBUILD":
		return nil
	case bootsFromVolume(in):
		return plain.Problem(policy, "a rebuild leaves a boot volume as it is, so the guest would not run the new user_data", "use REPLACE or IGNORE")
	case plain.Given(in.Get("personality")):
		return plain.Problem(policy, "no version of Nova's rebuild takes both user_data and personality", "use REPLACE, or write the files from user_data")
	default:
		return nil
	}
}

func serverWarnings(in value.Value) []resource.Problem {
	warnings := append(userDataWarnings(in), diskWarnings(in)...)
	if !in.Get("admin_user").IsZero() {
		warnings = append(warnings, plain.Problem("admin_user", "admin_user makes no user, here or in Heat", "log in as the image's own user, or add one from user_data")...)
	}
	return warnings
}

func validateNIC(nic value.Value, count int) []resource.Problem {
	if plain.Given(nic.Get("allocate_network")) {
		if count > 1 || slices.ContainsFunc(nic.Without("allocate_network").Items(), plain.Given) {
			return plain.Problem("allocate_network", `"allocate_network" must be all that "networks" says`, "remove either it or the rest")
		}
		return nil
	}
	return slices.Concat(plain.OneOf(nic, "network", "subnet", "port", "allocate_network"),
		plain.NotBoth(nic, "port", "fixed_ip"), plain.NotBoth(nic, "port", "port_extra_properties"))
}

const mostTags = 50

func checkTag(tag value.Value) error {
	if strings.ContainsAny(tag.Str(), ",/") {
		return errors.New("a tag may hold no comma and no slash")
	}
	return plain.AtMost(60)(tag)
}

var metadataKey = regexp.MustCompile(`^[\w:. -]{1,255}$`)

func validateMetadata(metadata value.Value) (problems []resource.Problem) {
	fail := func(key, message, hint string) {
		if metadata.IsSecret() {
			key = value.Masked
		}
		problems = append(problems, resource.Problem{Path: []string{"metadata", key}, Message: fmt.Sprintf("metadata %q %s", key, message), Hint: hint})
	}
	for key, item := range metadata.All() {
		switch {
		case key == markerKey:
			fail(key, "is where anneal marks its servers", "choose another key")
		case !metadataKey.MatchString(key):
			fail(key, "is not a key that Nova takes", "use up to 255 letters, digits, spaces and any of -_:.")
		case !item.HasUnknown() && utf8.RuneCountInString(plain.MetadataText(item).Str()) > 255:
			fail(key, "is longer than Nova's 255 characters", "shorten it, or pass it in user_data")
		}
	}
	return problems
}
