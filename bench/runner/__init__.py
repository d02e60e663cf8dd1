"""Starts brokers, drives the load generator against them, and reports what it measured."""
