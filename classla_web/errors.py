"""The errors that are meant for users."""


class ClasslaWebError(Exception):
    """Input, a model or an output folder cannot be used. The message says where, why and what to do."""


class SettingsError(ClasslaWebError):
    """A setting or option is unknown or has an impossible value."""
