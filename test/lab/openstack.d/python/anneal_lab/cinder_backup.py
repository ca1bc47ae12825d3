"""The manager of cinder-backup, for volumes without storage."""

import io

from cinder.backup import manager
from cinder.volume import volume_utils


class BackupManager(manager.BackupManager):
    """Backs every volume up as an empty device, through the real driver."""

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        # It would probe this machine's storage adapters, as root.
        volume_utils.brick_get_connector_properties = lambda *args, **kwargs: {}

    def _attach_device(self, *args, **kwargs):
        return {"device": {"path": io.BytesIO()}}

    def _detach_device(self, *args, **kwargs):
        return None
