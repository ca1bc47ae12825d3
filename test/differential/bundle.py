"""Pack templates for Heat's API with Heat's own client, which reads files only.

Reads a JSON list of {path, environments} and writes one JSON line for each.
"""

import json
import sys
from urllib import request

from heatclient import exc
from heatclient.common import template_utils
from oslo_serialization import jsonutils


def bundle(path: str, environments: list[str]) -> dict:
    try:
        files, template = template_utils.get_template_contents(template_file=path)
        more, environment = template_utils.process_multiple_environments_and_files(environments)
    except (exc.CommandError, OSError, ValueError) as error:
        return {"unreadable": str(error)}
    return {"template": template, "files": files | more, "environment": environment}


files_only = request.OpenerDirector()
files_only.add_handler(request.FileHandler())
files_only.add_handler(request.UnknownHandler())
request.install_opener(files_only)

for entry in json.load(sys.stdin):
    print(jsonutils.dumps(bundle(**entry)))
