"""The data model of an animation, and its serialization. It knows no renderer."""
