- name: Reach every host
  hosts: all
  gather_facts: false
  tasks:
    - name: Log in and run Python
      ansible.builtin.ping:
