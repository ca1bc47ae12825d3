"""Adds EC2's placement groups, which moto lacks. They keep records and place nothing."""

from typing import Any

from moto.core.responses import ActionResult, EmptyResult
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.core import TaggedEC2Resource
from moto.ec2.responses import EC2Response
from moto.ec2.utils import EC2_RESOURCE_TO_PREFIX, generic_filter, random_id

launch = EC2Response.run_instances


class PlacementGroup(TaggedEC2Resource):
    __module__ = "moto.ec2"  # moto files a model under the service that its module names

    def __init__(self, request: EC2Response) -> None:
        self.ec2_backend = request.ec2_backend
        self.id = self.group_id = random_id(prefix="pg", size=17)
        self.group_name = request._get_param("GroupName")
        self.strategy = request._get_param("Strategy")
        self.partition_count = request._get_param("PartitionCount")
        self.spread_level = request._get_param("SpreadLevel")
        self.state = "available"
        self.add_tags(request._parse_tag_specification().get("placement-group", {}))

    @property
    def tags(self) -> list[dict[str, str]]:
        return self.get_tags()


def groups_of(request: EC2Response) -> dict[str, Any]:
    return vars(request.ec2_backend).setdefault("placement_groups", {})


def require(request: EC2Response, name: str) -> None:
    if name not in groups_of(request):
        raise EC2ClientError("InvalidPlacementGroup.Unknown", f"There is no placement group {name}.")


def create_placement_group(self: EC2Response) -> ActionResult:
    name = self._get_param("GroupName")
    if name in groups_of(self):
        raise EC2ClientError("InvalidPlacementGroup.Duplicate", f"The placement group {name} exists already.")
    groups_of(self)[name] = PlacementGroup(self)
    return ActionResult({"PlacementGroup": groups_of(self)[name]})


def describe_placement_groups(self: EC2Response) -> ActionResult:
    return ActionResult({"PlacementGroups": generic_filter(self._filters_from_querystring(), list(groups_of(self).values()))})


def delete_placement_group(self: EC2Response) -> ActionResult:
    name = self._get_param("GroupName")
    require(self, name)
    if any(i.placement.group_name == name and i.state != "terminated" for i in self.ec2_backend.all_instances()):
        raise EC2ClientError("InvalidPlacementGroup.InUse", f"The placement group {name} has instances.")
    del groups_of(self)[name]
    return EmptyResult()


def run_instances(self: EC2Response) -> ActionResult:
    name = self._get_param("Placement.GroupName", "")
    if name:
        require(self, name)
    launched = launch(self)
    for instance in launched.result.instances:
        instance.placement.group_name = name
    return launched


def install() -> None:
    EC2_RESOURCE_TO_PREFIX["placement-group"] = "pg"
    for action in (create_placement_group, describe_placement_groups, delete_placement_group, run_instances):
        setattr(EC2Response, action.__name__, action)
