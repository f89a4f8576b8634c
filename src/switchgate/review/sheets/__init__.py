"""Spreadsheets that go out to reviewers and annotators, and come back filled in."""
