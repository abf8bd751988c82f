"""Student programs as Orange tables, their patterns as features, and rules as models."""
