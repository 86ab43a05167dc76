"""The daemon's part in the Telegram bot, which is an emitter."""
