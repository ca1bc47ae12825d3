AWSTemplateFormatVersion: 2010-09-09
Description: One instance behind a firewall. AWS charges for it until `anneal down`.

# Edit the defaults, or give each with -p:
#   -p InstanceType=t3.small -p KeyName=mine -p SshFrom=203.0.113.7/32
Parameters:
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
    Description: The SSM parameter that names the image.
  InstanceType: {Type: String, Default: t3.micro}
  Vpc: {Type: String, Default: "", Description: A VPC's id. With none it is the default VPC.}
  Subnet: {Type: String, Default: "", Description: A subnet of that VPC. Give both or neither.}
  KeyName: {Type: String, Default: "", Description: A key pair in the region to log in with.}
  SshFrom:
    Type: String
    Default: 198.51.100.0/24
    Description: The addresses that may reach SSH. The default is nobody's.

Conditions:
  InDefaultVpc: !Equals [!Ref Vpc, ""]
  InAnySubnet: !Equals [!Ref Subnet, ""]
  HasNoKey: !Equals [!Ref KeyName, ""]

# `anneal types` lists the types, and `anneal types AWS::EC2::Instance` describes one.
Resources:
  Firewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: !Sub SSH to ${AWS::StackName}
      VpcId: !If [InDefaultVpc, !Ref AWS::NoValue, !Ref Vpc]
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 22, ToPort: 22, CidrIp: !Ref SshFrom}

  Server:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
      InstanceType: !Ref InstanceType
      SubnetId: !If [InAnySubnet, !Ref AWS::NoValue, !Ref Subnet]
      KeyName: !If [HasNoKey, !Ref AWS::NoValue, !Ref KeyName]
      SecurityGroupIds: [!GetAtt Firewall.GroupId] # a reference also sets the order

# `anneal output` prints these.
Outputs:
  Instance: {Value: !Ref Server}
  Address: {Value: !GetAtt Server.PrivateIp}
