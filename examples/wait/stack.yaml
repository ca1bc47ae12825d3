heat_template_version: 2016-10-14
description: A server that counts as built only once it has said so.

parameters:
  image: {type: string, default: cirros}
  flavor: {type: string, default: t1}
  network: {type: string, default: demo-net}

resources:
  handle:
    type: OS::Heat::WaitConditionHandle

  server:
    type: OS::Nova::Server
    properties:
      image: {get_param: image}
      flavor: {get_param: flavor}
      networks: [{network: {get_param: network}}]
      user_data_format: RAW
      user_data:
        str_replace:
          template: |
            #!/bin/sh
            REPORT --data-binary "{\"data\": \"$(hostname)\"}"
          params:
            REPORT: {get_attr: [handle, curl_cli]}

  ready:
    type: OS::Heat::WaitCondition
    depends_on: server
    properties:
      handle: {get_resource: handle}
      timeout: 600

outputs:
  reports: {value: {get_attr: [ready, data]}}
