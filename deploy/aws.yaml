AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Remit on one Fargate task behind a load balancer, with its log in DynamoDB, its private store in
  S3, its keys in Secrets Manager and a budget alarm.

Parameters:
  Repository:
    Type: String
    Default: remit
    Description: The ECR repository, in this account and region, that holds the image.
  Tag:
    Type: String
    Description: The tag of the image built from deploy/Dockerfile, for x86-64.
  Domain:
    Type: String
    AllowedPattern: "[a-z0-9.-]+"
    Description: The name that will point at the load balancer.
  Certificate:
    Type: String
    Description: The ARN of an ACM certificate for that name.
  Vpc:
    Type: AWS::EC2::VPC::Id
  Subnets:
    Type: List<AWS::EC2::Subnet::Id>
    Description: Public subnets of that VPC, in at least two zones.
  Settings:
    Type: String
    Default: ""
    Description: More sections for the settings file, in TOML. Never keys.
  BedrockModels:
    Type: CommaDelimitedList
    Default: ""
    Description: >-
      The ARNs that Remit may invoke, if any: an inference profile and the models behind it.
  Speech:
    Type: String
    Default: "no"
    AllowedValues: ["yes", "no"]
    Description: Whether Remit may use Transcribe and Polly, for the Media Streams line.
  MonthlyBudget:
    Type: Number
    Default: 60
    MinValue: 1
    Description: In US dollars, for the whole account. It warns, and stops nothing.
  BudgetEmail:
    Type: String
    AllowedPattern: "[^@ ]+@[^@ ]+"

Conditions:
  UsesBedrock: !Not [!Equals [!Join ["", !Ref BedrockModels], ""]]
  UsesSpeech: !Equals [!Ref Speech, "yes"]

Resources:
  # The records outlive the stack.
  Chain:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: chain, AttributeType: S }
        - { AttributeName: seq, AttributeType: "N" }
      KeySchema:
        - { AttributeName: chain, KeyType: HASH }
        - { AttributeName: seq, KeyType: RANGE }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }

  # It keeps no old versions, so that what is erased is gone.
  PrivateStore:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  PrivateStorePolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref PrivateStore
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt PrivateStore.Arn, !Sub "${PrivateStore.Arn}/*"]
            Condition: { Bool: { aws:SecureTransport: false } }

  Keys:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: Remit's keys, as a JSON object by their environment names.
      SecretString: "{}"

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: 90

  # What ECS may do to start the task.
  StartingRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: ecs-tasks.amazonaws.com }
            Action: sts:AssumeRole
            Condition: { StringEquals: { aws:SourceAccount: !Ref AWS::AccountId } }
      Policies:
        - PolicyName: start
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ecr:GetAuthorizationToken
                Resource: "*"
              - Effect: Allow
                Action:
                  - ecr:BatchCheckLayerAvailability
                  - ecr:BatchGetImage
                  - ecr:GetDownloadUrlForLayer
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/${Repository}
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Arn

  # What Remit may do. An action on "*" is one that takes no resource.
  RemitRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: ecs-tasks.amazonaws.com }
            Action: sts:AssumeRole
            Condition: { StringEquals: { aws:SourceAccount: !Ref AWS::AccountId } }
      Policies:
        - PolicyName: remit
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:GetItem, dynamodb:PutItem, dynamodb:Query]
                Resource: !GetAtt Chain.Arn
              - Effect: Allow
                Action: [s3:GetObject, s3:PutObject, s3:DeleteObject]
                Resource: !Sub ${PrivateStore.Arn}/private/*
              - Effect: Allow # without it, S3 reports a missing object as forbidden
                Action: s3:ListBucket
                Resource: !GetAtt PrivateStore.Arn
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref Keys
              - Effect: Allow # for `aws ecs execute-command`, which prints the sign-in link
                Action:
                  - ssmmessages:CreateControlChannel
                  - ssmmessages:CreateDataChannel
                  - ssmmessages:OpenControlChannel
                  - ssmmessages:OpenDataChannel
                Resource: "*"
              - !If
                - UsesBedrock
                - Effect: Allow
                  Action: bedrock:InvokeModel
                  Resource: !Ref BedrockModels
                - !Ref AWS::NoValue
              - !If
                - UsesSpeech
                - Effect: Allow
                  Action:
                    - polly:DescribeVoices
                    - polly:SynthesizeSpeech
                    - transcribe:StartStreamTranscriptionWebSocket
                  Resource: "*"
                - !Ref AWS::NoValue

  Cluster:
    Type: AWS::ECS::Cluster
    Properties:
      Configuration:
        ExecuteCommandConfiguration: { Logging: NONE } # its output holds links and tokens

  Task:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "256"
      Memory: "1024"
      ExecutionRoleArn: !GetAtt StartingRole.Arn
      TaskRoleArn: !GetAtt RemitRole.Arn
      ContainerDefinitions:
        - Name: remit
          Image: !Sub ${AWS::AccountId}.dkr.ecr.${AWS::Region}.${AWS::URLSuffix}/${Repository}:${Tag}
          PortMappings: [{ ContainerPort: 8765 }]
          LinuxParameters: { InitProcessEnabled: true }
          Command:
            - sh
            - -c
            - printenv SETTINGS >/tmp/remit.toml && exec remit --data /data --config /tmp/remit.toml
          Environment:
            - Name: SETTINGS
              Value: !Sub |
                [server]
                host = "0.0.0.0"
                public_url = "https://${Domain}"

                [log]
                format = "json"

                [storage]
                table = "${Chain}"
                bucket = "${PrivateStore}"
                region = "${AWS::Region}"

                [secrets]
                id = "${Keys}"
                region = "${AWS::Region}"

                ${Settings}
          LogConfiguration:
            LogDriver: awslogs
            Options:
              awslogs-group: !Ref Logs
              awslogs-region: !Ref AWS::Region
              awslogs-stream-prefix: remit

  Service:
    Type: AWS::ECS::Service
    DependsOn: Listener
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Task
      LaunchType: FARGATE
      DesiredCount: 1
      EnableExecuteCommand: true
      HealthCheckGracePeriodSeconds: 120
      AvailabilityZoneRebalancing: DISABLED
      # The old task stops before the new one starts: a live phone call belongs to one server.
      DeploymentConfiguration:
        MinimumHealthyPercent: 0
        MaximumPercent: 100
        DeploymentCircuitBreaker: { Enable: true, Rollback: true }
      NetworkConfiguration:
        AwsvpcConfiguration:
          AssignPublicIp: ENABLED # to reach vendors without a NAT gateway
          Subnets: !Ref Subnets
          SecurityGroups: [!Ref TaskFirewall]
      LoadBalancers:
        - { ContainerName: remit, ContainerPort: 8765, TargetGroupArn: !Ref Targets }

  BalancerFirewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTPS from anywhere
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - { IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0 }

  TaskFirewall:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: In from the load balancer, and out to HTTPS and Transcribe
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - IpProtocol: tcp
          FromPort: 8765
          ToPort: 8765
          SourceSecurityGroupId: !Ref BalancerFirewall
      SecurityGroupEgress:
        - { IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: 0.0.0.0/0 }
        - !If
          - UsesSpeech
          - { IpProtocol: tcp, FromPort: 8443, ToPort: 8443, CidrIp: 0.0.0.0/0 }
          - !Ref AWS::NoValue

  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties:
      Scheme: internet-facing
      Subnets: !Ref Subnets
      SecurityGroups: [!Ref BalancerFirewall]
      LoadBalancerAttributes:
        - { Key: idle_timeout.timeout_seconds, Value: "70" } # under Remit's own 75

  Targets:
    Type: AWS::ElasticLoadBalancingV2::TargetGroup
    Properties:
      VpcId: !Ref Vpc
      TargetType: ip
      Protocol: HTTP
      Port: 8765
      HealthCheckPath: /readyz
      TargetGroupAttributes:
        - { Key: deregistration_delay.timeout_seconds, Value: "30" }

  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Protocol: HTTPS
      Port: 443
      SslPolicy: ELBSecurityPolicy-TLS13-1-2-2021-06
      Certificates: [{ CertificateArn: !Ref Certificate }]
      DefaultActions: [{ Type: forward, TargetGroupArn: !Ref Targets }]

  # Only the commands in the container itself use this path.
  HideLocal:
    Type: AWS::ElasticLoadBalancingV2::ListenerRule
    Properties:
      ListenerArn: !Ref Listener
      Priority: 1
      Conditions: [{ Field: path-pattern, Values: [/local] }]
      Actions: [{ Type: fixed-response, FixedResponseConfig: { StatusCode: "404" } }]

  Budget:
    Type: AWS::Budgets::Budget
    Properties:
      Budget:
        BudgetType: COST
        TimeUnit: MONTHLY
        BudgetLimit: { Amount: !Ref MonthlyBudget, Unit: USD }
      NotificationsWithSubscribers:
        - Notification: { NotificationType: ACTUAL, ComparisonOperator: GREATER_THAN, Threshold: 100 }
          Subscribers: [{ SubscriptionType: EMAIL, Address: !Ref BudgetEmail }]
        - Notification: { NotificationType: FORECASTED, ComparisonOperator: GREATER_THAN, Threshold: 100 }
          Subscribers: [{ SubscriptionType: EMAIL, Address: !Ref BudgetEmail }]

Outputs:
  Address:
    Description: Point the domain here, with a CNAME or an alias.
    Value: !GetAtt Balancer.DNSName
  Cluster:
    Value: !Ref Cluster
  Service:
    Value: !GetAtt Service.Name
  Keys:
    Description: Put the keys in this secret, then restart the task.
    Value: !Ref Keys
