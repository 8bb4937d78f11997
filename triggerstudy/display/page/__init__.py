"""The report as one HTML page. Its style and its scripts are the plain files beside these, and are inlined."""
