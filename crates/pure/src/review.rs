//! What goes into the key under which a review is cached.

/// Everything that can change a review's verdict.
#[allow(missing_docs, reason = "named as the arguments of `computeCacheKey`")]
pub struct Review<'a> {
    pub model: &'a [u8],
    pub reasoning_effort: Option<&'a [u8]>,
    pub prompt: &'a [u8],
    pub file_content: &'a [u8],
    pub surface_threshold: &'a [u8],
    /// Settings that we do not know, each as its name, a NUL and its value.
    pub others: Vec<String>,
}

impl Review<'_> {
    /// The bytes whose SHA-256 is the key. The plugin computes keys too, so the order is fixed.
    pub fn key_input(mut self) -> Vec<u8> {
        self.others.sort_unstable();
        let mut fields = vec![self.model];
        fields.extend(self.reasoning_effort);
        fields.extend([self.prompt, self.file_content, self.surface_threshold]);
        fields.extend(self.others.iter().map(String::as_bytes));
        fields.join(&0)
    }
}
