"""The tools: each takes a `ToolCall` and returns a `ToolResult`."""
