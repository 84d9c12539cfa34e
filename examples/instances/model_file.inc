RKHSNET_EXTERN template std::string network_to_bytes(const Sequential<float>&, const Facts<float>&, NetworkMetadata);
RKHSNET_EXTERN template NetworkFile<float> parse_network_file(std::string_view, const Registry<float>&);
RKHSNET_EXTERN template std::string model_to_bytes(const Classifier<float>&, Facts<float>);
RKHSNET_EXTERN template Classifier<float> model_from_bytes(std::string_view, const Registry<float>&);
RKHSNET_EXTERN template std::string baseline_to_bytes(const Baseline<float>&);
RKHSNET_EXTERN template Baseline<float> baseline_from_bytes<float>(std::string_view);
