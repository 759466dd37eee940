"""The XCS controller and the parts that plug into it. Start reading at controller.py."""
