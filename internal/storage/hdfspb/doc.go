// Package hdfspb holds the messages of HDFS's wire protocol, generated from hdfs.proto.
package hdfspb
