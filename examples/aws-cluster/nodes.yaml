AWSTemplateFormatVersion: 2010-09-09
Description: >-
  A Kubernetes node in the subnets of network.yaml. A custom resource tags those subnets
  for the cluster. Give SubnetCluster another value than Cluster to see anneal warn.

Parameters:
  Cluster:
    Type: String
    Default: demo
  SubnetCluster:
    Type: String
    Default: demo
  VpcId:
    Type: AWS::EC2::VPC::Id
  SubnetIds:
    Type: List<AWS::EC2::Subnet::Id>
  NodeSubnet:
    Type: AWS::EC2::Subnet::Id
  Image:
    Type: AWS::SSM::Parameter::Value<AWS::EC2::Image::Id>
    Default: /aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2

Resources:
  Role:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: 2012-10-17
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: lambda.amazonaws.com}
      Policies:
        - PolicyName: tag-subnets
          PolicyDocument:
            Version: 2012-10-17
            Statement:
              - Effect: Allow
                Action: [ec2:CreateTags, ec2:DeleteTags]
                Resource: !Sub arn:${AWS::Partition}:ec2:${AWS::Region}:${AWS::AccountId}:subnet/*
  Tagger:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.12
      Handler: index.handle
      Timeout: 15
      Role: !GetAtt Role.Arn
      Code:
        ZipFile: |
          from typing import Any

          import boto3
          import cfnresponse

          def handle(event: dict[str, Any], context: Any) -> None:
              key, subnets = event["ResourceProperties"]["Key"], event["ResourceProperties"]["Subnets"]
              ec2 = boto3.client("ec2")
              if event["RequestType"] == "Delete":
                  ec2.delete_tags(Resources=subnets, Tags=[{"Key": key}])
              else:
                  ec2.create_tags(Resources=subnets, Tags=[{"Key": key, "Value": "shared"}])
              cfnresponse.send(event, context, cfnresponse.SUCCESS, {}, key)
  SubnetTags:
    Type: Custom::SubnetTags
    Properties:
      ServiceToken: !GetAtt Tagger.Arn
      Key: !Sub kubernetes.io/cluster/${SubnetCluster}
      Subnets: !Ref SubnetIds

  NodeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: 2012-10-17
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: ec2.amazonaws.com}
  Profile:
    Type: AWS::IAM::InstanceProfile
    Properties:
      Roles: [!Ref NodeRole]
  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Nodes of the cluster
      VpcId: !Ref VpcId
  BetweenNodes:
    Type: AWS::EC2::SecurityGroupIngress
    Properties: {GroupId: !Ref Group, SourceSecurityGroupId: !Ref Group, IpProtocol: -1}
  Node:
    Type: AWS::EC2::Instance
    Properties:
      ImageId: !Ref Image
      InstanceType: t3.micro
      IamInstanceProfile: !Ref Profile
      SubnetId: !Ref NodeSubnet
      SecurityGroupIds: [!Ref Group]
      Tags:
        - {Key: !Sub "kubernetes.io/cluster/${Cluster}", Value: owned}

Outputs:
  Address:
    Value: !GetAtt Node.PrivateIp
