"""The Gastropath tab: all that it says and does. The extension's Groovy only shows and edits."""
