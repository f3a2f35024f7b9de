"""Tests that need a server, and the throwaway servers that they, the demo and bench/ run on."""
