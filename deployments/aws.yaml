AWSTemplateFormatVersion: "2010-09-09"
Description: Buckets, a queue of their events, and the least that a docmill worker may do with them.

Parameters:
  RawBucketName:
    Type: String
    Description: The bucket to create for documents.

Resources:
  RawBucket:
    Type: AWS::S3::Bucket
    DependsOn: EventsPolicy # S3 tries the queue as it is created
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Ref RawBucketName
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      NotificationConfiguration:
        QueueConfigurations:
          - {Event: "s3:ObjectCreated:*", Queue: !GetAtt Events.Arn}
          - {Event: "s3:ObjectRemoved:*", Queue: !GetAtt Events.Arn}
          - {Event: "s3:LifecycleExpiration:*", Queue: !GetAtt Events.Arn}

  # Apart from the documents, so that writing the IR raises no event. It keeps no old versions,
  # so that a purge erases.
  StoreBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}

  Events:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 345600
      ReceiveMessageWaitTimeSeconds: 20
      VisibilityTimeout: 120
      RedrivePolicy: {deadLetterTargetArn: !GetAtt RefusedEvents.Arn, maxReceiveCount: 10}

  RefusedEvents:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600

  EventsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Events]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: s3.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt Events.Arn
            Condition:
              ArnEquals: {aws:SourceArn: !Sub "arn:${AWS::Partition}:s3:::${RawBucketName}"}
              StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}

  WorkerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Without it, S3 answers 403 for a missing key, which cannot be taken for a removal.
          - Effect: Allow
            Action: s3:ListBucket
            Resource: [!GetAtt RawBucket.Arn, !GetAtt StoreBucket.Arn]
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub "${RawBucket.Arn}/*"
          - Effect: Allow
            Action: [s3:GetObject, s3:PutObject, s3:DeleteObject, s3:AbortMultipartUpload]
            Resource: !Sub "${StoreBucket.Arn}/*"
          - Effect: Allow
            Action: [sqs:ReceiveMessage, sqs:DeleteMessage]
            Resource: !GetAtt Events.Arn

Outputs:
  Sources:
    Description: DOCMILL_SOURCES
    Value: !Sub '[{"uri": "s3://${RawBucket}/"}]'
  Store:
    Description: DOCMILL_STORE
    Value: !Sub s3://${StoreBucket}/
  Queues:
    Description: DOCMILL_QUEUES
    Value: !Sub '["${Events}"]'
  WorkerPolicy:
    Description: Attach this to the workers' role.
    Value: !Ref WorkerPolicy
