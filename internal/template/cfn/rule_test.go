package cfn_test

import "testing"

func withRule(condition, assert string) *stack {
	return load(files{"t": `Rules:
  Sane:
    Assertions:
      - Assert: ` + assert + `
        AssertDescription: the author's advice
    RuleCondition: ` + condition + `
Parameters:
  Size: {Type: String, Default: small}
  Later: {Type: AWS::EC2::Subnet::Id}
  Unset: {Type: AWS::EC2::Subnet::Id, Default: ""}
  Vpc: {Type: AWS::EC2::VPC::Id, Default: vpc-1}
  Subnet: {Type: AWS::EC2::Subnet::Id, Default: subnet-1}
  Subnets: {Type: List<AWS::EC2::Subnet::Id>, Default: "subnet-1,subnet-2"}` + oneResource}.definition())
}

func TestRules(t *testing.T) {
	for assert, holds := range map[string]bool{
		`!Contains [[small, large], !Ref Size]`:                                                    true,
		`!Contains [[large], !Ref Size]`:                                                           false,
		`!Contains [!RefAll AWS::EC2::VPC::Id, !Ref Vpc]`:                                          true,
		`!EachMemberEquals [!ValueOf [Subnets, AvailabilityZone], a]`:                              true,
		`!EachMemberEquals [!ValueOf [Subnets, VpcId], !Ref Vpc]`:                                  false,
		`!EachMemberEquals [!ValueOf [Subnet, VpcId], !Ref Vpc]`:                                   true,
		`!EachMemberEquals [!ValueOfAll [AWS::EC2::VPC::Id, Tags.team.name], it]`:                  true,
		`!EachMemberIn [!ValueOfAll [AWS::EC2::Subnet::Id, VpcId], [vpc-1, vpc-2]]`:                true,
		`!EachMemberIn [!ValueOfAll [AWS::EC2::Subnet::Id, VpcId], !RefAll AWS::EC2::VPC::Id]`:     false,
		`!And [!Equals [!ValueOf [Vpc, Tags.other], ""], !Equals [!ValueOf [Unset, VpcId], ""]]`:   true,
		`!Or [!Equals [!Ref AWS::Region, mars], !Not [!Equals [!ValueOf [Subnet, VpcId], vpc-1]]]`: false,
	} {
		if s := withRule("true", assert); !holds {
			s.wantOne(t, assert, "t:4:9: error: the parameters break rule Sane…the author's advice")
		} else if s.said() != "" {
			t.Errorf("%s: %s", assert, s.said())
		}
	}
}

func TestARuleIsSilentUnlessItSurelyFails(t *testing.T) {
	for condition, assert := range map[string]string{
		`!Equals [!Ref Size, large]`: `false`,
		`!Equals [!Ref Later, a]`:    `false`,
		`!Equals [!Ref Size, small]`: `!EachMemberEquals [!ValueOf [Later, VpcId], x]`,
	} {
		if s := withRule(condition, assert); s.said() != "" {
			t.Errorf("%s, %s: %s", condition, assert, s.said())
		}
	}
}

func TestMistakesInRules(t *testing.T) {
	for assert, want := range map[string]string{
		`!Ref R`:                           `Ref: a rule cannot depend on the resource "R"`,
		`!RefAll String`:                   `Fn::RefAll: it works only for VPCs, subnets and security groups`,
		`!ValueOfAll [String, VpcId]`:      `Fn::ValueOfAll: it works only for`,
		`!ValueOf [Size, VpcId]`:           `Fn::ValueOf: it works only for`,
		`!ValueOf [Subent, VpcId]`:         `Fn::ValueOf: there is no parameter "Subent"…"Subnet"`,
		`!ValueOf [Vpc, AvailabilityZone]`: `Fn::ValueOf: there is no attribute of AWS::EC2::VPC::Id named "AvailabilityZone"…Tags.KEY`,
		`!Contains [a, [a]]`:               `Fn::Contains: its first argument must be a list`,
		`!EachMemberIn [[a], a]`:           `Fn::EachMemberIn: its second argument must be a list`,
		`!EachMemberEquals [{a: b}, a]`:    `Fn::EachMemberEquals: its first argument must be a list`,
	} {
		withRule("false", assert).wantOne(t, assert, "t:4:17: error: "+want)
	}
}
