"""Conversion of values between R's conventions and pyclobe's."""
