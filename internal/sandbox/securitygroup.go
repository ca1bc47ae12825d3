package sandbox

import "strings"

const defaultGroupName = "default"

var groupType = collection{
	kind:    groups,
	missing: missingAs("SecurityGroupNotFound", "Security group %s does not exist"),
	fields: neutronFields.and(fields{
		"name":                 mutable(groupName, ""),
		"stateful":             mutable(boolean, true),
		"shared":               readOnly(false),
		"security_group_rules": readOnly(absent),
	}),
	create: func(r *request, group object) error {
		addRules(r, group, object{"direction": "egress"})
		return nil
	},
	update: func(r *request, old, given, group object) error {
		if old["name"] == defaultGroupName && given.has("name") {
			return clash("SecurityGroupCannotUpdateDefault", "Updating default security group not allowed.")
		}
		if group["stateful"] != old["stateful"] {
			return checkGroupUnused(r, group)
		}
		return nil
	},
	remove: func(r *request, group object) error {
		if err := checkGroupUnused(r, group); err != nil {
			return err
		}
		if group["name"] == defaultGroupName {
			return clash("SecurityGroupCannotRemoveDefault", "Insufficient rights for removing default security group.")
		}
		r.dropWhere(rules, "security_group_id", group.id())
		r.dropWhere(rules, "remote_group_id", group.id())
		return nil
	},
	view: func(r *request, group, shown object) {
		shown["security_group_rules"] = each(r.where(rules, "security_group_id", group.id()), object.public)
	},
}

func groupName(value any) (any, error) {
	if strings.EqualFold(textOf(value), defaultGroupName) {
		return nil, clash("SecurityGroupDefaultAlreadyExists", "Default security group already exists.")
	}
	return shortText(value)
}

func checkGroupUnused(r *request, group object) error {
	if r.count(ports, "security_groups", group.id()) > 0 {
		return clash("SecurityGroupInUse", "Security Group %s in use.", group.id())
	}
	return nil
}

func defaultGroup(r *request) object {
	return first(keep(r.where(groups, "name", defaultGroupName), r.owns))
}

func createDefaultGroup(r *request) error {
	group, err := r.insert(groups, object{"name": defaultGroupName, "description": "Default security group"})
	if err == nil {
		addRules(r, group, object{"direction": "ingress", "remote_group_id": group.id()})
	}
	return err
}

// addRules gives a new group one rule for each IP version.
func addRules(r *request, group, rule object) {
	for _, version := range []string{"IPv4", "IPv6"} {
		r.put(rules, r.draft(rules, rule.with(object{
			"security_group_id": group.id(), "ethertype": version, "description": nil,
			"created_at": r.timestamp(), "updated_at": r.timestamp(),
		})))
	}
}
